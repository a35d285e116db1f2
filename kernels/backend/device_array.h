// Arrays of doubles that stay on the device between requests. They belong to the back end, and
// every kind of work can use them.

#ifndef RANKMUX_KERNELS_BACKEND_DEVICE_ARRAY_H_
#define RANKMUX_KERNELS_BACKEND_DEVICE_ARRAY_H_

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/status.h"

namespace rankmux {

// Consecutive elements of a DeviceArray, valid until that grows or is destroyed. Only the back end
// may follow the pointer: on a GPU it is no address of the host.
struct DeviceSpan {
  double* data = nullptr;
  int64_t length = 0;

  // REQUIRES: 0 <= offset <= offset + count <= length.
  DeviceSpan Slice(int64_t offset, int64_t count) const { return {data + offset, count}; }
};

// Any worker of the back end that made an array may use it. While one changes it, no other may
// touch it.
class DeviceArray {
 public:
  static constexpr int64_t kMaxLength = int64_t{1} << 36;

  virtual ~DeviceArray() = default;

  virtual DeviceSpan span() const = 0;

  // Zero if the array lies in host memory.
  virtual uint64_t device_bytes() const { return 0; }
};

// Makes and copies arrays, for one thread. Every method returns when its work is done, and has
// changed nothing if memory ran out.
class ArrayEngine {
 public:
  virtual ~ArrayEngine() = default;

  // Returns an array of length zero.
  virtual std::unique_ptr<DeviceArray> NewArray() = 0;

  // Appends zeros. REQUIRES: the array's length < `length` <= kMaxLength.
  virtual absl::Status Grow(DeviceArray& array, int64_t length) = 0;

  // REQUIRES: both spans have the same length.
  virtual absl::Status Write(DeviceSpan target, std::span<const double> values) = 0;
  virtual absl::Status Read(DeviceSpan source, std::span<double> values) = 0;
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_DEVICE_ARRAY_H_
