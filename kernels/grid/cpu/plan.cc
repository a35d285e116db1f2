#include "kernels/grid/cpu/plan.h"

#include <algorithm>
#include <numeric>

#include "base/rounding.h"

namespace rankmux::grid::cpu {
namespace {

// The points of a slab along x: a multiple of every vector width. A task is set up again for each
// slab that it touches, so slabs should not be thin.
constexpr int kSlabWidth = 16;

// Enough parts to balance the cores of a node.
constexpr int kWantedParts = 256;

// Slabs are cut no finer than leaves a part about this many point visits for each value of its
// private copy, which it has to zero and add up.
constexpr int kLeastVisitsPerValue = 32;

constexpr int kTasksPerPortion = 1024;

int NumPortions(const TaskList& list) {
  return DivideRoundingUp(list.num_tasks(), kTasksPerPortion);
}

// Calls f(portion, its tasks) in parallel.
template <class F>
void ForEachPortion(const TaskList& list, hwy::ThreadPool& pool, F f) {
  pool.Run(0, NumPortions(list), [&](uint64_t index, size_t /*thread*/) {
    const auto portion = static_cast<int>(index);
    f(portion, Range{portion * kTasksPerPortion,
                     std::min((portion + 1) * kTasksPerPortion, list.num_tasks()) - 1});
  });
}

}  // namespace

CpuPlan::CpuPlan(const TaskList& list, hwy::ThreadPool& pool)
    : order(list),
      pairs(std::make_unique_for_overwrite<Pair[]>(list.num_tasks())),
      block_tasks(list.num_tasks()) {
  const Tables tables = list.tables();
  const std::span<const Task> tasks = list.problem().tasks;
  std::vector<int32_t> in_group(order.groups.size()), in_block(list.blocks().size());
  slots.reserve(tasks.size());
  for (const Task& task : tasks) {
    const int group = order.group_of_id[tables.GroupIdOf(task)];
    slots.push_back({group, in_group[group]++});
    block_tasks[list.blocks()[task.block].first_task + in_block[task.block]++] = slots.back();
  }
  ForEachPortion(list, pool, [&](int /*portion*/, Range range) {
    for (int i = range.first; i <= range.last; ++i)
      pairs[by_shape().Index(slots[i])] = tables.PairOf(tasks[i]);
  });
  CutSlabsIntoParts(list, FillSlabs(list, pool));
}

// Creates the slabs and lists the tasks of each. Returns, for each slab, the total number of its
// points in the bounding boxes of those tasks.
std::vector<double> CpuPlan::FillSlabs(const TaskList& list, hwy::ThreadPool& pool) {
  std::vector<int> first_slab;
  for (int level = 0; level < list.num_levels(); ++level) {
    first_slab.push_back(static_cast<int>(slabs.size()));
    const int width = list.lattices()[level].npts_local[0];
    for (int x = 0; x < width; x += kSlabWidth) {
      slabs.push_back({.level = level, .xs = {x, std::min(x + kSlabWidth, width) - 1}});
    }
  }

  struct Touch {
    int32_t task, slab, visits;
  };
  const Tables tables = list.tables();
  std::vector<std::vector<Touch>> touches(NumPortions(list));
  ForEachPortion(list, pool, [&](int portion, Range range) {
    std::vector<Touch> found;
    found.reserve(size_t{4} * kTasksPerPortion);
    for (int i = range.first; i <= range.last; ++i) {
      const Footprint footprint = tables.FootprintOf(list.problem().tasks[i]);
      const int section = footprint.box[1].size() * footprint.box[2].size();
      ForEachImage(footprint, tables.lattices[footprint.level], 0, [&](Range xs, int /*corner*/) {
        for (int s = xs.first / kSlabWidth; s <= xs.last / kSlabWidth; ++s) {
          const int slab = first_slab[footprint.level] + s;
          found.push_back({i, slab, section * (xs & slabs[slab].xs).size()});
        }
      });
    }
    touches[portion] = std::move(found);
  });

  std::vector<double> visits(slabs.size());
  for (const std::vector<Touch>& portion : touches) {
    for (const Touch& touch : portion) {
      std::vector<int32_t>& tasks = slabs[touch.slab].tasks;
      if (tasks.empty() || tasks.back() != touch.task) tasks.push_back(touch.task);
      visits[touch.slab] += touch.visits;
    }
  }
  return visits;
}

void CpuPlan::CutSlabsIntoParts(const TaskList& list, const std::vector<double>& visits) {
  const double all_visits = std::accumulate(visits.begin(), visits.end(), 0.0);
  for (int s = 0; s < std::ssize(slabs); ++s) {
    const Slab& slab = slabs[s];
    const int64_t values = Strips(list.lattices()[slab.level], slab.xs).size();
    const double least_visits =
        std::max(all_visits / kWantedParts, static_cast<double>(kLeastVisitsPerValue * values));
    const auto size = static_cast<int>(slab.tasks.size());
    const int step = DivideRoundingUp(size, 1 + static_cast<int>(visits[s] / least_visits));
    for (int first = 0; first < size; first += step) {
      parts.push_back({s, {first, std::min(first + step, size) - 1}, part_values});
      part_values += values;
    }
  }
}

}  // namespace rankmux::grid::cpu
