#ifndef RANKMUX_SERVER_SCHEDULER_SESSION_OBJECT_H_
#define RANKMUX_SERVER_SCHEDULER_SESSION_OBJECT_H_

#include <atomic>
#include <cstdint>

namespace rankmux::server {

// The base of all that a session can hold by handle: segments, arrays, task lists and so on.
struct SessionObject {
  virtual ~SessionObject() = default;

  // For `rankmux status`. Whoever changes the object's size keeps them up to date.
  std::atomic<uint64_t> host_bytes = 0, device_bytes = 0;

  // How many handles stand for it, in all sessions. Jobs may keep it alive beyond the last one.
  std::atomic<int> handles = 0;
};

struct MemoryUse {
  uint64_t host_bytes = 0, device_bytes = 0;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SCHEDULER_SESSION_OBJECT_H_
