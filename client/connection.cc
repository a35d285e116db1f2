// The C functions for sessions and memory.

#include "client/connection.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <new>

#include "proto/job_directory.h"
#include "proto/wire.h"

namespace rankmux::client {
namespace {

thread_local std::array<char, 1024> last_error;

rankmux_status Fail(rankmux_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

std::string Label() {
  if (const auto chosen = wire::Variable("RANKMUX_LABEL")) return chosen->substr(0, 1000);
  std::string label = program_invocation_short_name + (" " + std::to_string(getpid()));
  for (const char* name : {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const auto rank = wire::Variable(name)) return label + " rank " + *rank;
  }
  return label;
}

}  // namespace

rankmux_status CurrentFailure() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return Fail(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return Fail(RANKMUX_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::exception& error) {
    return Fail(RANKMUX_INTERNAL, error.what());
  }
}

}  // namespace rankmux::client

using rankmux::client::Guarded;
using rankmux::client::Message;
using rankmux::client::NotNull;

rankmux_client::rankmux_client(std::unique_ptr<rankmux::client::Carrier> carrier)
    : channel(std::move(carrier)) {
  Message message;
  auto* hello = message.As(rankmux_v1_Request_mutable_hello);
  const std::string label = rankmux::client::Label();
  rankmux_v1_Hello_set_protocol_version(hello, rankmux::wire::kProtocolVersion);
  rankmux_v1_Hello_set_label(hello, {label.data(), label.size()});
  const rankmux::client::Reply reply = channel.Call(message);
  const auto* daemon = &NotNull("the daemon's identity", rankmux_v1_Reply_daemon(reply.get()));
  const auto text = [](upb_StringView view) { return std::string(view.data, view.size); };
  backend = text(rankmux_v1_Daemon_backend(daemon));
  device = text(rankmux_v1_Daemon_device(daemon));
  daemon_pid = rankmux_v1_Daemon_pid(daemon);
}

const char* rankmux_last_error() { return rankmux::client::last_error.data(); }

rankmux_status rankmux_connect(const char* directory, rankmux_client** client) {
  return rankmux::client::Open(client,
                               [&] { return rankmux::client::NewSocketCarrier(directory); });
}

void rankmux_disconnect(rankmux_client* client) { delete client; }

const char* rankmux_backend(const rankmux_client* client) {
  return client != nullptr ? client->backend.c_str() : "";
}

const char* rankmux_device(const rankmux_client* client) {
  return client != nullptr ? client->device.c_str() : "";
}

int rankmux_daemon_pid(const rankmux_client* client) {
  return client != nullptr ? client->daemon_pid : 0;
}

rankmux_status rankmux_ping(rankmux_client* client) {
  return Guarded([&] {
    Message message;
    message.As(rankmux_v1_Request_mutable_ping);
    NotNull("client", client).channel.Call(message);
  });
}

rankmux_status rankmux_alloc(rankmux_client* client, size_t bytes, void** data) {
  return Guarded([&] {
    NotNull("data", data) = nullptr;
    if (bytes > 0) *data = NotNull("client", client).heap.Allocate(bytes);
  });
}

rankmux_status rankmux_free(rankmux_client* client, void* data) {
  return Guarded([&] {
    if (data != nullptr) NotNull("client", client).heap.Free(data);
  });
}
