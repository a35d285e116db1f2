#ifndef RANKMUX_KERNELS_MULTIPLY_ENGINE_H_
#define RANKMUX_KERNELS_MULTIPLY_ENGINE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/backend/worker.h"
#include "kernels/multiply/task.h"

namespace rankmux::multiply {

struct Batch {
  // At most kMaxTasks. They are unchecked, and may change at any time.
  std::span<const Task> tasks;
  double alpha;
  DeviceSpan a, b, c;  // c overlaps neither a nor b.

  Lengths lengths() const { return {a.length, b.length, c.length}; }
};

// For benchmarks.
struct Repeats {
  int count = 1;
  bool regroup = false;  // Whether the tasks are checked and grouped anew each time.

  bool operator==(const Repeats&) const = default;
};

// The block products of a back end, for one thread. Every method returns when its work is done, and
// has changed nothing if memory ran out.
class Engine : public KindEngine {
 public:
  static constexpr char kKind[] = "multiply";
  static constexpr int kMaxBatches = 8;

  // Adds each batch to its c, or says why it was refused and left c alone. No c is used twice. The
  // bits of a result depend on neither the other batches nor the number of threads.
  virtual absl::StatusOr<std::vector<absl::Status>> Run(std::span<const Batch> batches,
                                                        Repeats repeats) = 0;

  // From the first kernel of the last Run to its last, if that was not the whole of it.
  virtual std::optional<double> kernel_seconds() const { return std::nullopt; }
};

}  // namespace rankmux::multiply

#endif  // RANKMUX_KERNELS_MULTIPLY_ENGINE_H_
