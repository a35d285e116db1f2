// The C functions for sessions and memory.

#include "client/connection.h"

#include <array>
#include <cstdio>
#include <new>

#include "proto/version.h"

namespace rankmux::client {
namespace {

thread_local std::array<char, 1024> last_error;

rankmux_status Fail(rankmux_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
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

rankmux_status Open(const Address& address, const Transport& transport, rankmux_client** client) {
  return Guarded([&] {
    NotNull("client", client) = nullptr;
    *client = new rankmux_client(address, transport);
  });
}

}  // namespace rankmux::client

using rankmux::client::Guarded;
using rankmux::client::Message;
using rankmux::client::NotNull;

const char* rankmux_version() { return rankmux::wire::kVersion; }

const char* rankmux_last_error() { return rankmux::client::last_error.data(); }

rankmux_status rankmux_connect(const char* directory, rankmux_client** client) {
  return rankmux_connect_devices(directory, nullptr, client);
}

rankmux_status rankmux_connect_devices(const char* directory, const char* devices,
                                       rankmux_client** client) {
  return rankmux::client::Open({directory, devices}, rankmux::client::kSharedMemory, client);
}

void rankmux_disconnect(rankmux_client* client) { delete client; }

const char* rankmux_backend(const rankmux_client* client) {
  return client != nullptr ? client->link.backend().c_str() : "";
}

const char* rankmux_device(const rankmux_client* client) {
  return client != nullptr ? client->link.device().c_str() : "";
}

int rankmux_daemon_pid(const rankmux_client* client) {
  return client != nullptr ? client->link.daemon_pid() : 0;
}

rankmux_status rankmux_ping(rankmux_client* client) {
  return Guarded([&] {
    Message message;
    message.As(rankmux_v1_Request_mutable_ping);
    NotNull("client", client).link.Persist([&](const auto& channel) { channel->Call(message); });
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
