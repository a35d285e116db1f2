// The products of a batch, and their limits. docs/multiply.md defines what is computed.

#ifndef RANKMUX_KERNELS_MULTIPLY_TASK_H_
#define RANKMUX_KERNELS_MULTIPLY_TASK_H_

#include <cstdint>

#include "kernels/backend/host_device.h"

namespace rankmux::multiply {

// c[j * m + i] += alpha * sum over l < k of a[l * m + i] * b[l * n + j], where the fields a, b and
// c are the offsets of the three blocks in the batch's arrays.
struct Task {
  int32_t m, n, k;
  int32_t unused;
  int64_t a, b, c;

  RANKMUX_HOST_DEVICE bool empty() const { return m == 0 || n == 0 || k == 0; }
  RANKMUX_HOST_DEVICE int64_t c_end() const { return c + int64_t{m} * n; }
};

// The lengths, in doubles, of the arrays that a task's offsets point into.
struct Lengths {
  int64_t a, b, c;
};

inline constexpr int kIndexBits = 16;
inline constexpr int kMaxTasks = 1 << kIndexBits;
inline constexpr int32_t kMaxSize = 1 << 24;
inline constexpr int64_t kMaxVolume = int64_t{1} << 40;  // m * n * k
inline constexpr int64_t kMaxColumns = 1 << 30;          // The sum of k over one C block.

enum class Fault : uint8_t { kNone, kSize, kVolume, kA, kB, kC };

// Checks a task's sizes and offsets, without regard to other tasks.
RANKMUX_HOST_DEVICE Fault FaultOf(const Task& task, const Lengths& lengths) {
  const auto sized = [](int64_t size) { return size >= 0 && size <= kMaxSize; };
  const auto inside = [](int64_t offset, int64_t size, int64_t length) {
    return offset >= 0 && offset <= length - size;
  };
  const int64_t m = task.m, n = task.n, k = task.k;
  if (!sized(m) || !sized(n) || !sized(k)) return Fault::kSize;
  if (static_cast<double>(m * n) * task.k > kMaxVolume) return Fault::kVolume;
  if (!inside(task.a, m * k, lengths.a)) return Fault::kA;
  if (!inside(task.b, n * k, lengths.b)) return Fault::kB;
  if (!inside(task.c, m * n, lengths.c)) return Fault::kC;
  return Fault::kNone;
}

// A sort key that orders tasks by the offset of their C block, and then by their index in the
// batch.
RANKMUX_HOST_DEVICE uint64_t KeyOf(int64_t c, int index) { return c << kIndexBits | index; }
RANKMUX_HOST_DEVICE int64_t BlockOf(uint64_t key) {
  return static_cast<int64_t>(key >> kIndexBits);
}
RANKMUX_HOST_DEVICE int IndexOf(uint64_t key) { return static_cast<int>(key % kMaxTasks); }

}  // namespace rankmux::multiply

#endif  // RANKMUX_KERNELS_MULTIPLY_TASK_H_
