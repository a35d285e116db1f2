#include "kernels/grid/cpu/plan.h"

#include <algorithm>

namespace rankmux::grid::cpu {
namespace {

// A task is set up again for each slab that it touches, so they should not be thin.
constexpr int kSlabRows = 16;

// Enough shares to balance the cores of a node.
constexpr int kWantedShares = 256;

// A share visits at least this many points for each value that it has to zero and add up.
constexpr int kLeastVisitsPerValue = 32;

}  // namespace

CpuPlan::CpuPlan(const TaskList& list, hwy::ThreadPool& pool)
    : footprints(list.num_tasks()), pairs(list.num_tasks()), tasks_by_block(list.num_tasks()) {
  const Tables tables = list.tables();
  const std::vector<Task>& tasks = list.problem().tasks;
  pool.Run(0, tasks.size(), [&](uint64_t i, size_t /*thread*/) {
    footprints[i] = tables.FootprintOf(tasks[i]);
    pairs[i] = tables.PairOf(tasks[i]);
  });

  std::vector<int32_t> filled(list.blocks().size());
  first_cab.push_back(0);
  for (int i = 0; i < list.num_tasks(); ++i) {
    const int block = tasks[i].block;
    tasks_by_block[list.blocks()[block].first_task + filled[block]++] = i;
    first_cab.push_back(first_cab.back() + tables.ShapeOf(tasks[i]).size());
  }
  ShareOutCollocation(list);
}

void CpuPlan::ShareOutCollocation(const TaskList& list) {
  std::vector<int> first_slab;
  for (int level = 0; level < list.num_levels(); ++level) {
    first_slab.push_back(static_cast<int>(slabs.size()));
    const int rows = list.lattices()[level].npts_local[1];
    for (int y = 0; y < rows; y += kSlabRows) {
      slabs.push_back({.level = level, .rows = {y, std::min(y + kSlabRows, rows) - 1}});
    }
  }

  std::vector<double> visits(slabs.size());
  double all_visits = 1;
  for (int i = 0; i < list.num_tasks(); ++i) {
    const Footprint& footprint = footprints[i];
    const double per_row = footprint.box[0].size() * footprint.box[2].size();
    ForEachImage(footprint, list.lattices()[footprint.level], 1, [&](Range rows, int /*corner*/) {
      for (int s = rows.first / kSlabRows; s <= rows.last / kSlabRows; ++s) {
        const int index = first_slab[footprint.level] + s;
        Slab& slab = slabs[index];
        if (slab.tasks.empty() || slab.tasks.back() != i) slab.tasks.push_back(i);
        visits[index] += per_row * (rows & slab.rows).size();
      }
      all_visits += per_row * rows.size();
    });
  }

  for (int s = 0; s < std::ssize(slabs); ++s) {
    Slab& slab = slabs[s];
    const int64_t values = Strips(list.lattices()[slab.level], slab.rows).size();
    const double least_visits =
        std::max(all_visits / kWantedShares, static_cast<double>(kLeastVisitsPerValue * values));
    const auto size = static_cast<int>(slab.tasks.size());
    const int step = DivideRoundingUp(size, 1 + static_cast<int>(visits[s] / least_visits));
    slab.shares.first = static_cast<int>(shares.size());
    for (int first = 0; first < size; first += step) {
      shares.push_back({s, {first, std::min(first + step, size) - 1}, share_values});
      share_values += values;
    }
    slab.shares.last = static_cast<int>(shares.size()) - 1;
  }
}

}  // namespace rankmux::grid::cpu
