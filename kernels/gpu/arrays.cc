#include "kernels/gpu/arrays.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "kernels/gpu/arena.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {
namespace {

struct GpuArray final : DeviceArray {
  DeviceSpan span() const override { return {data, length}; }
  uint64_t device_bytes() const override { return memory.bytes(); }

  Arena memory;
  double* data = nullptr;
  int64_t length = 0, capacity = 0;  // The elements from length up to capacity are zero.
};

class GpuArrayEngine final : public ArrayEngine {
 public:
  std::unique_ptr<DeviceArray> NewArray() override { return std::make_unique<GpuArray>(); }

  absl::Status Grow(DeviceArray& base, int64_t length) override {
    auto& array = static_cast<GpuArray&>(base);
    if (length > array.capacity) {
      // An array that has grown once is likely to grow again, so it gets room to spare.
      const int64_t capacity = std::max(length, array.length + array.length / 2);
      Arena memory;
      auto* data = memory.Allocate<double>(stream_, capacity);
      if (data == nullptr) return stream_.Synchronize();
      stream_.Copy(data, array.data, array.length);
      stream_.Zero(data + array.length, capacity - array.length);
      RETURN_IF_ERROR(stream_.Synchronize());
      array.memory = std::move(memory);
      array.data = data;
      array.capacity = capacity;
    }
    array.length = length;
    return absl::OkStatus();
  }

  absl::Status Write(DeviceSpan target, std::span<const double> values) override {
    stream_.Upload(target.data, values.data(), values.size());
    return stream_.Synchronize();
  }

  absl::Status Read(DeviceSpan source, std::span<double> values) override {
    stream_.Download(values.data(), source.data, values.size());
    return stream_.Synchronize();
  }

 private:
  Stream stream_;
};

}  // namespace

std::unique_ptr<ArrayEngine> NewArrayEngine() { return std::make_unique<GpuArrayEngine>(); }

}  // namespace rankmux::gpu
