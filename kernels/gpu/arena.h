#ifndef RANKMUX_KERNELS_GPU_ARENA_H_
#define RANKMUX_KERNELS_GPU_ARENA_H_

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "base/rounding.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

inline constexpr size_t kAlignment = 256;  // Of every array on the device.

// Owns device arrays and frees them together. An allocation returns null if `stream` has failed.
class Arena {
 public:
  Arena() = default;

  // Small arrays are cut from chunks of this size, since an allocation takes as long as a launch.
  // Such an arena serves one stream.
  explicit Arena(size_t chunk_bytes) : chunk_bytes_(RoundUp(chunk_bytes, kAlignment)) {}

  template <class T>
  T* Allocate(Stream& stream, size_t count) {
    return static_cast<T*>(AllocateBytes(stream, count * sizeof(T)));
  }

  // `host` must stay as it is until the stream is synchronised.
  template <class T, class Allocator>
  T* Upload(Stream& stream, const std::vector<T, Allocator>& host) {
    T* device = Allocate<T>(stream, host.size());
    stream.Upload(device, host.data(), host.size());
    return device;
  }

  size_t bytes() const {
    size_t sum = 0;
    for (const Memory& array : arrays_) sum += array.bytes();
    return sum;
  }

 private:
  void* AllocateBytes(Stream& stream, size_t bytes) {
    if (bytes == 0 || bytes > chunk_bytes_ / 2 || !stream.ok())
      return arrays_.emplace_back(stream, bytes).data();
    bytes = RoundUp(bytes, kAlignment);
    if (bytes > unused_.size()) {
      const Memory& chunk = arrays_.emplace_back(stream, chunk_bytes_);
      if (chunk.data() == nullptr) return nullptr;
      unused_ = {static_cast<std::byte*>(chunk.data()), chunk_bytes_};
    }
    return std::exchange(unused_, unused_.subspan(bytes)).data();
  }

  size_t chunk_bytes_ = 0;
  std::vector<Memory> arrays_;
  std::span<std::byte> unused_;  // Of the last chunk.
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_ARENA_H_
