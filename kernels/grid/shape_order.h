// The order in which the basis transforms take the tasks of a list: by shape, in runs.

#ifndef RANKMUX_KERNELS_GRID_SHAPE_ORDER_H_
#define RANKMUX_KERNELS_GRID_SHAPE_ORDER_H_

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/grid/tables.h"
#include "kernels/grid/task_list.h"
#include "kernels/grid/transform.h"
#include "kernels/host_device.h"

namespace rankmux::grid {

// The tasks of one shape, and where their arrays start.
struct Group {
  Shape shape;
  int32_t first_task;
  int64_t first_cab;
  std::array<int64_t, kMaxExtraDegree + 1> first_coefficient;  // By the degree of the derivatives.
};

// A task's position in the order.
struct Slot {
  int32_t group;
  int32_t rank;
};

// Tasks of a group whose scratch tables fit in kMaxScratchPerTask together.
struct TaskRun {
  Slot first;
  int32_t count;
};

// The arrays of a Run, for all tasks of a call.
struct TaskArrays {
  double* cab;
  double* cartesian;
  double* gridded;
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

  RANKMUX_HOST_DEVICE Run RunOf(TaskRun run, int extra_degree, const TaskArrays& arrays,
                                double* scratch) const {
    const Shape shape = groups[run.first.group].shape;
    const int64_t first_coefficient = FirstCoefficient(run.first, extra_degree);
    return {.shape = shape,
            .count = run.count,
            .degree = shape.degree() + extra_degree,
            .pairs = pairs + Index(run.first),
            .cab = arrays.cab + FirstCab(run.first),
            .cartesian = arrays.cartesian + first_coefficient,
            .gridded = arrays.gridded + first_coefficient,
            .scratch = scratch};
  }
};

struct ShapeOrder {
  explicit ShapeOrder(const TaskList& list);

  std::vector<Group> groups;
  std::vector<int32_t> group_of_shape;  // By Shape::id.
  std::vector<TaskRun> runs;            // High angular momenta, which take longest, come first.

  // The doubles in TaskArrays.
  int64_t cab_size = 0;
  std::array<int64_t, kMaxExtraDegree + 1> coefficients_size = {};
};

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_SHAPE_ORDER_H_
