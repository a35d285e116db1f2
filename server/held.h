#ifndef RANKMUX_SERVER_HELD_H_
#define RANKMUX_SERVER_HELD_H_

#include <atomic>
#include <cstdint>

namespace rankmux::server {

// What a handle stands for. Whoever changes its size keeps these up to date.
struct Held {
  virtual ~Held() = default;

  std::atomic<uint64_t> host_bytes = 0, device_bytes = 0;
};

struct Footprint {
  uint64_t host_bytes = 0, device_bytes = 0;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_HELD_H_
