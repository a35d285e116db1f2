#ifndef RANKMUX_KERNELS_MULTIPLY_ENGINE_H_
#define RANKMUX_KERNELS_MULTIPLY_ENGINE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/multiply/task.h"

namespace rankmux::multiply {

// Doubles on the device: a pack of A or B blocks, or an accumulator of C blocks. It is valid for
// all engines of a back end. While one of them changes it, no other may use it.
class Array {
 public:
  virtual ~Array() = default;
  virtual int64_t length() const = 0;
  virtual uint64_t device_bytes() const { return 0; }
};

struct Batch {
  // At most kMaxTasks. They are unchecked, and may change at any time.
  std::span<const Task> tasks;
  double alpha;
  const Array* a;
  const Array* b;
  Array* c;

  Lengths lengths() const { return {a->length(), b->length(), c->length()}; }
};

// For benchmarks.
struct Repeats {
  int count = 1;
  bool regroup = false;  // Whether the tasks are checked and grouped anew each time.

  bool operator==(const Repeats&) const = default;
};

// The block products of a back end, for one thread. Every method returns when its work is done, and
// has changed nothing if memory ran out.
class Engine {
 public:
  static constexpr int kMaxBatches = 8;

  virtual ~Engine() = default;

  // An empty one.
  virtual std::unique_ptr<Array> NewArray() = 0;

  // Appends zeros. `length` is above the array's, and at most kMaxLength.
  virtual absl::Status Grow(Array& array, int64_t length) = 0;

  // The values lie inside the array.
  virtual absl::Status Write(Array& array, int64_t offset, std::span<const double> values) = 0;
  virtual absl::Status Read(const Array& array, int64_t offset, std::span<double> values) = 0;

  // Adds each batch to its c, or says why it was refused and left c alone. No c is used twice. The
  // bits of a result depend on neither the other batches nor the number of threads.
  virtual absl::StatusOr<std::vector<absl::Status>> Run(std::span<const Batch> batches,
                                                        Repeats repeats) = 0;

  // From the first kernel of the last Run to its last, if that was not the whole of it.
  virtual std::optional<double> kernel_seconds() const { return std::nullopt; }
};

}  // namespace rankmux::multiply

#endif  // RANKMUX_KERNELS_MULTIPLY_ENGINE_H_
