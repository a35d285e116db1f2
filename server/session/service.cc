#include "server/session/service.h"

#include <unistd.h>

#include <random>
#include <utility>

#include "proto/version.h"

namespace rankmux::server {

Service::Service(const std::string& backend_name, Backend& backend, Scheduler::Options options,
                 uint64_t pinned_bytes, int restarts)
    : backend_(backend),
      pinned_bytes_(pinned_bytes),
      restarts_(restarts),
      statistics_(options.trace),
      next_handle_((uint64_t{std::random_device()()} + 1) << 30),
      scheduler_(backend, std::move(options)) {
  identity_.set_pid(getpid());
  identity_.set_backend(backend_name);
  identity_.set_device(backend.device_name());
  identity_.set_fp32_per_fp64(backend.fp32_per_fp64());
  identity_.set_version(wire::kVersion);
  for (const std::string& kind : backend.kinds()) identity_.add_kinds(kind);
}

v1::StatusReply Service::Status() const {
  const Scheduler::Counts counts = scheduler_.counts();
  v1::StatusReply status;
  *status.mutable_daemon() = identity_;
  status.set_batching(scheduler_.batching());
  status.set_clients(sessions());
  status.set_requests(counts.jobs);
  status.set_launches(counts.batches);
  status.set_device_bytes(backend_.device_bytes());
  status.set_restarts(restarts_);
  status.set_evictions(counts.evictions);
  statistics_.Report(status);
  return status;
}

}  // namespace rankmux::server
