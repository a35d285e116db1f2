#include "tools/common/operator_calls.h"

#include <chrono>
#include <filesystem>
#include <set>
#include <utility>

#include "client/core/grpc_channel.h"
#include "node/alias.h"
#include "node/job_directory.h"
#include "proto/rankmux.grpc.pb.h"
#include "rankmux/error.h"

namespace rankmux::tools {
namespace {

using Stub = v1::Rankmux::Stub;

// The reply is empty if the method is not implemented for the daemon's back end.
template <class Request, class Reply>
Reply Call(const client::GrpcDaemon& daemon,
           grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*)) {
  Stub stub(daemon.channel);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(20));
  Reply reply;
  const grpc::Status status = (stub.*method)(&context, {}, &reply);
  if (status.ok() || status.error_code() == grpc::StatusCode::UNIMPLEMENTED) return reply;
  throw Error(RANKMUX_UNAVAILABLE, "the daemon does not answer: " + status.error_message());
}

nlohmann::ordered_json Encode(const google::protobuf::RepeatedPtrField<v1::Usage>& usages) {
  auto kinds = nlohmann::ordered_json::object();
  for (const v1::Usage& usage : usages) {
    kinds[usage.kind()] = {{"calls", usage.calls()},
                           {"failures", usage.failures()},
                           {"bytes", usage.bytes()},
                           {"launches", usage.launches()},
                           {"queue_seconds", usage.timing().queue_seconds()},
                           {"transfer_seconds", usage.timing().transfer_seconds()},
                           {"kernel_seconds", usage.timing().kernel_seconds()}};
  }
  return kinds;
}

nlohmann::ordered_json StatusOf(const client::GrpcDaemon& daemon) {
  const v1::StatusReply status = Call(daemon, &Stub::Status);
  auto ranks = nlohmann::ordered_json::array();
  for (const v1::Rank& rank : status.ranks()) {
    ranks.push_back({{"session", rank.session()},
                     {"label", rank.label()},
                     {"host_bytes", rank.host_bytes()},
                     {"device_bytes", rank.device_bytes()},
                     {"usage", Encode(rank.usage())}});
  }
  return {{"version", status.daemon().version()},
          {"grpc_address", daemon.address},
          {"pid", status.daemon().pid()},
          {"backend", status.daemon().backend()},
          {"device", status.daemon().device()},
          {"device_id", daemon.folder.filename()},
          {"batching", status.batching()},
          {"clients", status.clients()},
          {"requests", status.requests()},
          {"launches", status.launches()},
          {"device_bytes", status.device_bytes()},
          {"evictions", status.evictions()},
          {"restarts", status.restarts()},
          {"usage", Encode(status.usage())},
          {"ranks", ranks},
          {"kinds", std::vector(status.daemon().kinds().begin(), status.daemon().kinds().end())}};
}

}  // namespace

nlohmann::ordered_json QueryStatus() {
  const client::GrpcDaemon first = client::DialGrpc(nullptr);
  nlohmann::ordered_json status = StatusOf(first);
  auto daemons = nlohmann::ordered_json::array({status});
  std::error_code gone;
  const std::set<std::filesystem::path> folders(
      std::filesystem::directory_iterator(first.folder.parent_path(), gone), {});
  for (const std::filesystem::path& folder : folders) {
    const std::string id = folder.filename();
    if (folder == first.folder || id.starts_with('.') || node::IsAlias(folder)) continue;
    try {
      daemons.push_back(StatusOf(client::DialGrpc(folder.parent_path().c_str(), id.c_str())));
    } catch (const Error&) {
      continue;  // It has gone, or is no daemon's folder.
    }
  }
  status["node"] = node::HostName();
  status["daemons"] = std::move(daemons);
  return status;
}

Ceilings QueryCeilings(const std::string& directory) {
  const v1::CeilingsReply reply = Call(client::DialGrpc(directory.c_str()), &Stub::Ceilings);
  return {reply.fmas_per_second(), reply.bus_bytes_per_second(), reply.matrix_fmas_per_second(),
          reply.memory_bytes_per_second()};
}

}  // namespace rankmux::tools
