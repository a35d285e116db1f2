#ifndef RANKMUX_KERNELS_GRID_CPU_PLAN_H_
#define RANKMUX_KERNELS_GRID_CPU_PLAN_H_

#include <cstdint>
#include <vector>

#include "hwy/contrib/thread_pool/thread_pool.h"
#include "kernels/grid/cpu/sweep.h"
#include "kernels/grid/engine.h"

namespace rankmux::grid::cpu {

// Some rows of a level, and the tasks that touch them.
struct Slab {
  int level = 0;
  Range rows;
  std::vector<int32_t> tasks;
  Range shares;
};

// What one thread collocates at a time: part of a slab's tasks, into a private copy of its rows.
// The split depends on the list alone, so the number of threads does not change any sum.
struct Share {
  int slab = 0;
  Range tasks;  // Into the slab's.
  int64_t first_value = 0;
};

struct CpuPlan final : Plan {
  CpuPlan(const TaskList& list, hwy::ThreadPool& pool);

  std::vector<Footprint> footprints;
  std::vector<Pair> pairs;
  std::vector<int32_t> tasks_by_block;
  std::vector<int64_t> first_cab;  // By task, and the total.
  std::vector<Slab> slabs;
  std::vector<Share> shares;
  int64_t share_values = 0;  // The doubles in all private copies.

 private:
  void ShareOutCollocation(const TaskList& list);
};

}  // namespace rankmux::grid::cpu

#endif  // RANKMUX_KERNELS_GRID_CPU_PLAN_H_
