// The C functions for sessions and memory.

#include "client/core/connection.h"
#include "proto/version.h"
#include "rankmux/rankmux.h"

using rankmux::client::Guarded;
using rankmux::client::Message;
using rankmux::client::NotNull;

const char* rankmux_version() { return rankmux::wire::kVersion; }

const char* rankmux_last_error() { return rankmux::client::LastError(); }

rankmux_status rankmux_connect(const char* directory, rankmux_client** client) {
  return rankmux_connect_devices(directory, nullptr, client);
}

rankmux_status rankmux_connect_devices(const char* directory, const char* devices,
                                       rankmux_client** client) {
  return rankmux::client::Open({directory, devices}, rankmux::client::kSharedMemory, client);
}

void rankmux_disconnect(rankmux_client* client) { delete client; }

const char* rankmux_backend(const rankmux_client* client) {
  return client != nullptr ? client->session.backend().c_str() : "";
}

const char* rankmux_device(const rankmux_client* client) {
  return client != nullptr ? client->session.device().c_str() : "";
}

int rankmux_has_kind(const rankmux_client* client, const char* kind) {
  return client != nullptr && kind != nullptr && client->session.HasKind(kind) ? 1 : 0;
}

int rankmux_daemon_pid(const rankmux_client* client) {
  return client != nullptr ? client->session.daemon_pid() : 0;
}

rankmux_status rankmux_ping(rankmux_client* client) {
  return Guarded([&] {
    Message message;
    message.As(rankmux_v1_Request_mutable_ping);
    NotNull("client", client).session.WithRetries([&](const auto& channel) {
      channel->Call(message);
    });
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
