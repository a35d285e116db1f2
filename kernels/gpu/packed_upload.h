#ifndef RANKMUX_KERNELS_GPU_PACKED_UPLOAD_H_
#define RANKMUX_KERNELS_GPU_PACKED_UPLOAD_H_

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "base/rounding.h"
#include "kernels/gpu/arena.h"

namespace rankmux::gpu {

// Uploads several short lists with one copy. It must live until the stream is synchronised.
class PackedUpload {
 public:
  // Copies `list`. An empty one leaves `array` as it is.
  template <class T>
  void Add(const T*& array, std::span<const T> list) {
    if (list.empty()) return;
    bytes_.resize(RoundUp(bytes_.size(), alignof(std::max_align_t)));
    setters_.emplace_back([&array, offset = bytes_.size()](const std::byte* data) {
      array = reinterpret_cast<const T*>(data + offset);
    });
    const std::span<const std::byte> bytes = std::as_bytes(list);
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  }

  // Sets the pointers that were passed to Add.
  void Send(Stream& stream, Arena& memory) {
    const std::byte* data = memory.Upload(stream, bytes_);
    if (data == nullptr) return;
    for (const auto& set : setters_) set(data);
  }

 private:
  std::vector<std::byte> bytes_;
  std::vector<std::function<void(const std::byte*)>> setters_;
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_PACKED_UPLOAD_H_
