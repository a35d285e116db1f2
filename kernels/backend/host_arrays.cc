#include "kernels/backend/host_arrays.h"

#include <sys/mman.h>

#include <algorithm>

#include "absl/strings/str_format.h"

namespace rankmux {
namespace {

// An anonymous mapping: it grows without a copy, and its zeros cost nothing until they are touched.
struct HostArray final : DeviceArray {
  ~HostArray() override {
    if (!values.empty()) munmap(values.data(), values.size_bytes());
  }
  DeviceSpan span() const override { return {values.data(), std::ssize(values)}; }

  std::span<double> values;
};

class HostArrayEngine final : public ArrayEngine {
 public:
  std::unique_ptr<DeviceArray> NewArray() override { return std::make_unique<HostArray>(); }

  absl::Status Grow(DeviceArray& array, int64_t length) override {
    std::span<double>& values = static_cast<HostArray&>(array).values;
    const size_t bytes = length * sizeof(double);
    void* data = values.empty() ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                : mremap(values.data(), values.size_bytes(), bytes, MREMAP_MAYMOVE);
    if (data == MAP_FAILED) {
      return absl::ResourceExhaustedError(absl::StrFormat("out of memory for %d bytes", bytes));
    }
    values = std::span(static_cast<double*>(data), length);
    return absl::OkStatus();
  }

  absl::Status Write(DeviceSpan target, std::span<const double> values) override {
    std::ranges::copy(values, target.data);
    return absl::OkStatus();
  }

  absl::Status Read(DeviceSpan source, std::span<double> values) override {
    std::copy_n(source.data, values.size(), values.data());
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<ArrayEngine> NewHostArrayEngine() { return std::make_unique<HostArrayEngine>(); }

}  // namespace rankmux
