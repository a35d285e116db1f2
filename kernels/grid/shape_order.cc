#include "kernels/grid/shape_order.h"

#include <algorithm>

namespace rankmux::grid {

ShapeOrder::ShapeOrder(const TaskList& list) : group_of_shape(Shape::kNumIds) {
  int first_task = 0;
  for (const auto& [shape, tasks] : list.shapes()) {
    const auto group = static_cast<int32_t>(groups.size());
    group_of_shape[shape.id()] = group;
    groups.push_back({shape, first_task, cab_size, coefficients_size});
    first_task += tasks;
    cab_size += int64_t{tasks} * shape.size();
    for (int extra = 0; extra <= kMaxExtraDegree; ++extra) {
      coefficients_size[extra] += int64_t{tasks} * NumCartesians(shape.degree() + extra);
    }
    const int length = kMaxScratchPerTask / ScratchPerTask(shape);
    for (int rank = 0; rank < tasks; rank += length) {
      runs.push_back({{group, rank}, std::min(length, tasks - rank)});
    }
  }
  std::ranges::reverse(runs);
}

}  // namespace rankmux::grid
