#ifndef RANKMUX_KERNELS_GPU_PACKED_ARRAYS_H_
#define RANKMUX_KERNELS_GPU_PACKED_ARRAYS_H_

#include <cstddef>
#include <functional>
#include <vector>

#include "base/rounding.h"
#include "kernels/gpu/arena.h"

namespace rankmux::gpu {

// Makes many arrays out of one allocation, in the order of their requests, and owns them.
class PackedArrays {
 public:
  template <class T>
  void Request(T*& array, size_t count) {
    setters_.emplace_back([&array, offset = bytes_](std::byte* data) {
      array = data != nullptr ? reinterpret_cast<T*>(data + offset) : nullptr;
    });
    bytes_ += RoundUp(count * sizeof(T), kAlignment);
  }

  // Sets the pointers that were passed to Request.
  void Allocate(Stream& stream) {
    auto* data = arena_.Allocate<std::byte>(stream, bytes_);
    for (const auto& set : setters_) set(data);
  }

 private:
  std::vector<std::function<void(std::byte*)>> setters_;
  size_t bytes_ = 0;
  Arena arena_;
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_PACKED_ARRAYS_H_
