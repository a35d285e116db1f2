#ifndef RANKMUX_CLIENT_CONNECTION_H_
#define RANKMUX_CLIENT_CONNECTION_H_

#include <string>

#include "client/heap.h"
#include "client/link.h"
#include "rankmux/error.h"
#include "rankmux/rankmux.h"

struct rankmux_client {
  rankmux_client(const rankmux::client::Address& address,
                 const rankmux::client::Transport& transport)
      : link(address, transport) {}

  rankmux::client::Heap heap{link};  // First, as the link's recipes hold some of its memory.
  rankmux::client::Link link;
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

// Stores a new client, or null.
rankmux_status Open(const Address& address, const Transport& transport, rankmux_client** client);

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CONNECTION_H_
