#ifndef RANKMUX_KERNELS_GPU_POOL_H_
#define RANKMUX_KERNELS_GPU_POOL_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

namespace rankmux::gpu {

// Device memory for a runtime whose own allocations are slow. It cuts pieces from slabs, and keeps
// an empty slab until it needs a new one. Thread-safe.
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

  Pieces::iterator Grow(size_t bytes);

  const std::function<void*(size_t)> acquire_;
  const std::function<void(void*)> release_;
  mutable std::mutex mutex_;
  Pieces slabs_, used_;
  Pieces idle_;  // Those of one slab never touch.
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_POOL_H_
