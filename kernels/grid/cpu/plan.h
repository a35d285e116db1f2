#ifndef RANKMUX_KERNELS_GRID_CPU_PLAN_H_
#define RANKMUX_KERNELS_GRID_CPU_PLAN_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "hwy/contrib/thread_pool/thread_pool.h"
#include "kernels/grid/cpu/sweep.h"
#include "kernels/grid/engine.h"
#include "kernels/grid/shape_order.h"

namespace rankmux::grid::cpu {

// The points of one level within a range of x, and the tasks that touch them.
struct Slab {
  int level = 0;
  Range xs;
  std::vector<int32_t> tasks;
};

// What one thread collocates at a time: part of a slab's tasks, into a private copy of the slab.
// The split depends on the list alone, so the number of threads does not change any sum.
struct SlabPart {
  int slab = 0;
  Range tasks;              // Indices into Slab::tasks.
  int64_t first_value = 0;  // Where its private copy starts among all copies.
};

struct CpuPlan final : Plan {
  CpuPlan(const TaskList& list, hwy::ThreadPool& pool);

  ByShape by_shape() const { return {order.groups.data(), pairs.get()}; }

  const ShapeOrder order;
  std::unique_ptr<Pair[]> pairs;  // In the ShapeOrder.
  std::vector<Slot> slots;        // By task.
  std::vector<Slot> block_tasks;  // The slots again, sorted by block.
  std::vector<Slab> slabs;
  std::vector<SlabPart> parts;
  int64_t part_values = 0;  // The doubles in all private copies.

 private:
  std::vector<double> FillSlabs(const TaskList& list, hwy::ThreadPool& pool);
  void CutSlabsIntoParts(const TaskList& list, const std::vector<double>& visits);
};

}  // namespace rankmux::grid::cpu

#endif  // RANKMUX_KERNELS_GRID_CPU_PLAN_H_
