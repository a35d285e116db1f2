// The order in which the basis transforms take the tasks of a list: by group, in runs.

#ifndef RANKMUX_KERNELS_GRID_SHAPE_ORDER_H_
#define RANKMUX_KERNELS_GRID_SHAPE_ORDER_H_

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/backend/host_device.h"
#include "kernels/grid/tables.h"
#include "kernels/grid/task_list.h"
#include "kernels/grid/transform.h"

namespace rankmux::grid {

// The doubles of shared memory that a team (see transform.h) has on a GPU. That holds one task up
// to l = 4, or up to l = 3 with derivatives.
inline constexpr int kScratchSize = 4096;

// The tasks of one part and shape, and where their arrays start.
struct Group {
  Shape shape;
  int32_t first_task;
  int64_t first_cab;
  std::array<int64_t, kMaxExtraDegree + 1> first_coefficient;  // Indexed by Quantity::extra_degree.
};

// A task's position in the order: its group, and its index within that group.
struct Slot {
  int32_t group;
  int32_t rank;
};

// Consecutive tasks of a group, which one team transforms. Without derivatives they fit in
// kScratchSize together, unless a single task does not.
struct TaskRun {
  Slot first;
  int32_t count;
};

// The arrays of a Run, for all tasks of a call.
struct TaskArrays {
  double* gridded;
  double* cab;
  Gradient* gradients;
};

// Finds the data of a task. The pointers lead to host or to device memory.
struct ByShape {
  const Group* groups;
  const Pair* pairs;

  RANKMUX_HOST_DEVICE int Index(Slot slot) const {
    return groups[slot.group].first_task + slot.rank;
  }
  RANKMUX_HOST_DEVICE int64_t FirstCab(Slot slot) const {
    return groups[slot.group].first_cab + int64_t{slot.rank} * groups[slot.group].shape.size();
  }
  RANKMUX_HOST_DEVICE int64_t FirstCoefficient(Slot slot, int extra_degree) const {
    const Group& group = groups[slot.group];
    return group.first_coefficient[extra_degree] +
           int64_t{slot.rank} * NumCartesians(group.shape.degree() + extra_degree);
  }

  RANKMUX_HOST_DEVICE Run RunOf(TaskRun run, const Quantity& quantity,
                                const TaskArrays& arrays) const {
    return {
        .shape = groups[run.first.group].shape,
        .count = run.count,
        .pairs = pairs + Index(run.first),
        .gridded = arrays.gridded + FirstCoefficient(run.first, quantity.extra_degree()),
        .cab = arrays.cab != nullptr ? arrays.cab + FirstCab(run.first) : nullptr,
        .gradients = quantity.gradient_degree > 0 ? arrays.gradients + Index(run.first) : nullptr};
  }
};

struct ShapeOrder {
  explicit ShapeOrder(const TaskList& list);

  // The most doubles of scratch memory that any one task needs.
  int ScratchPerTask(const Quantity& quantity) const;

  std::vector<Group> groups;
  std::vector<int32_t> group_of_id;

  // The runs of kRest, then the core_runs of kCore. In each part the high angular momenta, which
  // take longest, come first.
  std::vector<TaskRun> runs;
  int core_runs = 0;

  // The lengths of TaskArrays::cab, and of TaskArrays::gridded for each extra degree.
  int64_t cab_size = 0;
  std::array<int64_t, kMaxExtraDegree + 1> coefficients_size = {};
};

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_SHAPE_ORDER_H_
