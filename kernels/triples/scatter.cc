// Transposes a tensor of which only a range of the source is at hand. It copies runs along the axis
// with the smallest stride at the destination, so that whole cache lines are written. Neighbouring
// runs read the same cache lines of the source.

#include "kernels/triples/scatter.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/in_parallel.h"

namespace rankmux::triples {

void Scatter(std::span<const double> values, int64_t first, const Placement& placement) {
  const std::vector<Axis>& axes = placement.axes;
  const auto dense = std::ranges::min_element(
      axes, {}, [](const Axis& axis) { return axis.length > 2 ? axis.stride : INT64_MAX; });
  const int64_t step = std::transform_reduce(axes.begin(), dense, int64_t{1}, std::multiplies(),
                                             std::mem_fn(&Axis::length));
  // The source is cut into sheets of this length, and a run stays within one.
  const int64_t sheet = step * dense->length;
  const int64_t count = std::ssize(values), end = first + count;
  const int64_t sheets = (end + sheet - 1) / sheet - first / sheet, runs = std::min(step, count);

  InParallel(sheets * runs, values.size_bytes(), [&](int64_t first_run, int64_t end_run) {
    for (int64_t run = first_run; run < end_run; ++run) {
      const int64_t sheet_begin = (first / sheet + run / runs) * sheet;
      const int64_t stop = std::min(end, sheet_begin + sheet);
      int64_t from = std::max(first, sheet_begin) + run % runs;
      int64_t to = 0, rest = from;
      for (const auto& [length, stride] : placement.axes) {
        to += rest % length * stride;
        rest /= length;
      }
      for (; from < stop; from += step, to += dense->stride) {
        placement.origin[to] = placement.signs[from % 2] * values[from - first];
      }
    }
  });
}

}  // namespace rankmux::triples
