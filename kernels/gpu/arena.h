#ifndef RANKMUX_KERNELS_GPU_ARENA_H_
#define RANKMUX_KERNELS_GPU_ARENA_H_

#include <cstddef>
#include <vector>

#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

// Owns device arrays and frees them together. An allocation returns null if `stream` has failed.
class Arena {
 public:
  template <class T>
  T* Allocate(Stream& stream, size_t count) {
    return static_cast<T*>(arrays_.emplace_back(stream, count * sizeof(T)).data());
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
  std::vector<Memory> arrays_;
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_ARENA_H_
