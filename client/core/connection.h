// The client behind the C interface, and what turns exceptions into that interface's statuses.

#ifndef RANKMUX_CLIENT_CORE_CONNECTION_H_
#define RANKMUX_CLIENT_CORE_CONNECTION_H_

#include <string>

#include "client/core/heap.h"
#include "client/core/reconnecting_session.h"
#include "rankmux/error.h"
#include "rankmux/rankmux.h"

struct rankmux_client {
  rankmux_client(const rankmux::client::Address& address,
                 const rankmux::client::Transport& transport)
      : session(address, transport, mappings) {}

  rankmux::client::SharedMappings mappings;

  // Destroyed after the session, which keeps requests that hold some of its memory.
  rankmux::client::Heap heap{session, mappings};
  rankmux::client::ReconnectingSession session;
};

namespace rankmux::client {

// The message of this thread's last failure.
const char* LastError();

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

// Connects, and stores the new client in `*client`, or null on failure.
rankmux_status Open(const Address& address, const Transport& transport, rankmux_client** client);

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_CONNECTION_H_
