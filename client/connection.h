#ifndef RANKMUX_CLIENT_CONNECTION_H_
#define RANKMUX_CLIENT_CONNECTION_H_

#include <memory>
#include <string>
#include <utility>

#include "client/carrier.h"
#include "client/channel.h"
#include "client/heap.h"
#include "rankmux/error.h"
#include "rankmux/rankmux.h"

struct rankmux_client {
  // Greets the daemon.
  explicit rankmux_client(std::unique_ptr<rankmux::client::Carrier> carrier);

  rankmux::client::Channel channel;
  rankmux::client::Heap heap{channel};
  std::string backend;
  std::string device;
  int daemon_pid;
};

namespace rankmux::client {

// Records the exception being handled for rankmux_last_error, and returns its status.
rankmux_status CurrentFailure() noexcept;

// The body of every C function that can fail.
template <class Body>
rankmux_status Guarded(Body body) noexcept {
  try {
    body();
    return RANKMUX_OK;
  } catch (...) {
    return CurrentFailure();
  }
}

template <class T>
T& NotNull(const char* name, T* pointer) {
  if (pointer == nullptr) throw Error(RANKMUX_INVALID_ARGUMENT, std::string(name) + " is null");
  return *pointer;
}

// Stores a new client on the carrier that `connect` returns, or null.
template <class Connect>
rankmux_status Open(rankmux_client** client, Connect connect) {
  return Guarded([&] {
    NotNull("client", client) = nullptr;
    *client = new rankmux_client(connect());
  });
}

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CONNECTION_H_
