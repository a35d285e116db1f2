#ifndef RANKMUX_KERNELS_BACKEND_SHORTAGE_H_
#define RANKMUX_KERNELS_BACKEND_SHORTAGE_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"

namespace rankmux {

// An allocation that the device had no room for. It travels in a status, so that the daemon can
// tell how much to evict, or that no eviction would do.
struct Shortage {
  static std::optional<Shortage> Of(const absl::Status& status);
  absl::Status AsStatus() const;

  uint64_t wanted = 0;
  uint64_t allocated = 0, free = 0;  // What the daemon held, and could still get, at that moment.
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_SHORTAGE_H_
