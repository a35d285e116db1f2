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
  // At most kMaxTasks. They are unchecked, and the rank may change them at any time.
  std::span<const Task> tasks;
  double alpha;
  DeviceSpan a, b, c;  // c overlaps neither a nor b.

  Lengths lengths() const { return {a.length, b.length, c.length}; }
};

// How often Run computes each batch. Only benchmarks ask for more than once.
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

  // Adds the products of each batch to its c, and returns a status for each. A refused batch leaves
  // its c unchanged. No two batches may have the same c. The bits of a result depend on neither the
  // other batches nor the number of threads.
  virtual absl::StatusOr<std::vector<absl::Status>> Run(std::span<const Batch> batches,
                                                        Repeats repeats) = 0;

  // The time from the start of the last Run's first kernel to the end of its last. Empty for an
  // engine that computes on the host.
  virtual std::optional<double> kernel_seconds() const { return std::nullopt; }
};

}  // namespace rankmux::multiply

#endif  // RANKMUX_KERNELS_MULTIPLY_ENGINE_H_
