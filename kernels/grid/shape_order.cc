#include "kernels/grid/shape_order.h"

#include <algorithm>

namespace rankmux::grid {
namespace {

// The most tasks in a run. It leaves a few threads of a GPU's thread block for each task.
constexpr int kLongestRun = 64;

}  // namespace

ShapeOrder::ShapeOrder(const TaskList& list) : group_of_id(kNumGroupIds) {
  int first_task = 0;
  for (const auto& [part, shape, tasks] : list.groups()) {
    const auto group = static_cast<int32_t>(groups.size());
    group_of_id[GroupId(part, shape)] = group;
    groups.push_back({shape, first_task, cab_size, coefficients_size});
    first_task += tasks;
    cab_size += int64_t{tasks} * shape.size();
    for (int extra = 0; extra <= kMaxExtraDegree; ++extra) {
      coefficients_size[extra] += int64_t{tasks} * NumCartesians(shape.degree() + extra);
    }
    const int length = std::clamp(kScratchSize / ScratchLayout(shape, {}).size, 1, kLongestRun);
    for (int rank = 0; rank < tasks; rank += length) {
      runs.push_back({{group, rank}, std::min(length, tasks - rank)});
    }
    if (part == kCore) core_runs = static_cast<int>(runs.size());
  }
  std::ranges::reverse(runs);
}

int ShapeOrder::ScratchPerTask(const Quantity& quantity) const {
  int most = 0;
  for (const Group& group : groups)
    most = std::max(most, ScratchLayout(group.shape, quantity).size);
  return most;
}

}  // namespace rankmux::grid
