#ifndef RANKMUX_KERNELS_GRID_ENGINE_H_
#define RANKMUX_KERNELS_GRID_ENGINE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/backend/worker.h"
#include "kernels/grid/calls.h"
#include "kernels/grid/task_list.h"

namespace rankmux::grid {

// What an engine has prepared for a task list. Immutable, and valid for all engines of a back end.
class Plan {
 public:
  virtual ~Plan() = default;
  virtual uint64_t device_bytes() const { return 0; }
};

template <class Call>
struct Work {
  const TaskList& list;
  const Plan& plan;
  const Call& call;
};

// The grid kernels of a back end, for one thread. Every method returns when its work is done.
//
// Lists are not empty and calls have passed Check. A result has the same bits whatever else is in
// its batch, and however many threads compute it.
class Engine : public KindEngine {
 public:
  static constexpr char kKind[] = "grid";

  // The lists of a batch are either all orthorhombic or all not.
  static constexpr int kMaxBatch = 32;

  virtual absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const TaskList& list) = 0;
  virtual absl::Status Run(std::span<const Work<CollocateCall>> batch) = 0;
  virtual absl::Status Run(std::span<const Work<IntegrateCall>> batch) = 0;

  // The time from the start of the last Run's first kernel to the end of its last. Empty for an
  // engine whose Run is nothing but computing.
  virtual std::optional<double> kernel_seconds() const { return std::nullopt; }
};

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_ENGINE_H_
