#ifndef RANKMUX_KERNELS_GPU_POOL_H_
#define RANKMUX_KERNELS_GPU_POOL_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "base/mutex.h"

namespace rankmux::gpu {

// An allocator of device memory, for runtimes whose own allocations are slow. It cuts pieces from
// large allocations, the slabs, and releases empty slabs only when it needs a new one. Thread-safe.
class Pool {
 public:
  static constexpr size_t kAlignment = 256;
  static constexpr size_t kLeastSlab = size_t{64} << 20;

  // `acquire` returns null if there is no room.
  Pool(std::function<void*(size_t)> acquire, std::function<void(void*)> release)
      : acquire_(std::move(acquire)), release_(std::move(release)) {}

  // Null if there is no room.
  void* Allocate(size_t bytes);
  void Free(void* data);

  uint64_t idle_bytes() const;

 private:
  using Pieces = std::map<std::byte*, size_t>;

  Pieces::iterator Grow(size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::function<void*(size_t)> acquire_;
  const std::function<void(void*)> release_;
  mutable Mutex mutex_;
  Pieces slabs_ ABSL_GUARDED_BY(mutex_);
  Pieces used_ ABSL_GUARDED_BY(mutex_);
  Pieces idle_ ABSL_GUARDED_BY(mutex_);  // Neighbours within one slab are always merged.
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_POOL_H_
