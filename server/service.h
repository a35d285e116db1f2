#ifndef RANKMUX_SERVER_SERVICE_H_
#define RANKMUX_SERVER_SERVICE_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string>

#include "kernels/backend.h"
#include "proto/rankmux.pb.h"
#include "server/grants.h"
#include "server/scheduler.h"
#include "server/segment.h"
#include "server/statistics.h"

namespace rankmux::server {

struct ResidentTensors;

// What all sessions of a daemon share. Thread-safe.
class Service {
 public:
  static constexpr uint64_t kDefaultPinnedBytes = uint64_t{16} << 30;

  Service(const std::string& backend_name, Backend& backend, Scheduler::Options options,
          uint64_t pinned_bytes = kDefaultPinnedBytes, int restarts = 0);

  Pinner NewPinner() { return {backend_, pinned_bytes_}; }
  Statistics& statistics() { return statistics_; }
  Backend& backend() { return backend_; }
  Scheduler& scheduler() { return scheduler_; }
  Residency& residency() { return scheduler_.residency(); }
  const v1::Daemon& identity() const { return identity_; }
  v1::StatusReply Status() const;

  // Never repeats. Handles start at random, so one from an earlier daemon is unknown to this one.
  uint64_t NewHandle() { return next_handle_++; }

  Grants<ResidentTensors>& grants() { return grants_; }

  // Long jobs take turns, so that they never hold more than one worker.
  Turns& long_jobs() { return long_jobs_; }

  void CountSessions(int change) { sessions_ += change; }
  int sessions() const { return std::max(0, sessions_.load()); }

  // Succeeds if there is no session. Later ones are then refused at their Hello, so that no client
  // is greeted by a daemon that is about to stop.
  bool RetireIfUnused() {
    int none = 0;
    return sessions_.compare_exchange_strong(none, kRetired);
  }
  bool is_retired() const { return sessions_ < 0; }

 private:
  static constexpr int kRetired = -(1 << 30);

  Backend& backend_;
  const uint64_t pinned_bytes_;  // For each session.
  const int restarts_;
  Statistics statistics_;
  v1::Daemon identity_;
  std::atomic<uint64_t> next_handle_;
  std::atomic<int> sessions_ = 0;
  Grants<ResidentTensors> grants_;
  Turns long_jobs_;
  Scheduler scheduler_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SERVICE_H_
