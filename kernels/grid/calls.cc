#include "kernels/grid/calls.h"

#include <algorithm>
#include <string_view>

#include "base/status.h"

namespace rankmux::grid {
namespace {

absl::Status CheckLength(std::string_view field, std::span<const double> buffer, int64_t needed) {
  if (std::ssize(buffer) >= needed) return absl::OkStatus();
  return Invalid("%s holds %d doubles, but the task list needs %d", field, buffer.size(), needed);
}

template <class T>
absl::Status CheckGrids(const TaskList& list, const std::vector<std::span<T>>& grids) {
  if (std::ssize(grids) != list.num_levels()) {
    return Invalid("grids has %d levels, but the task list has %d", grids.size(),
                   list.num_levels());
  }
  for (int level = 0; level < list.num_levels(); ++level) {
    RETURN_IF_ERROR(CheckLength(absl::StrFormat("grids[%d]", level), grids[level],
                                list.lattices()[level].points()));
  }
  return absl::OkStatus();
}

void ZeroBeyond(const TaskList& list, std::span<double> output, int64_t written) {
  std::ranges::fill(output.subspan(list.num_tasks() > 0 ? written : 0), 0.0);
}

}  // namespace

absl::Status Check(const TaskList& list, const CollocateCall& call) {
  if (!OperatorOf(call.func)) return Invalid("func is %d, not one of CP2K's 35", call.func);
  RETURN_IF_ERROR(CheckLength("pab", call.pab, list.matrix_length()));
  return CheckGrids(list, call.grids);
}

absl::Status Check(const TaskList& list, const IntegrateCall& call) {
  RETURN_IF_ERROR(CheckLength("hab", call.hab, list.matrix_length()));
  if (call.gradient_degree() > 0) {
    RETURN_IF_ERROR(CheckLength("pab", call.pab, list.matrix_length()));
  }
  if (call.forces) {
    RETURN_IF_ERROR(CheckLength("forces", *call.forces, int64_t{3} * list.num_atoms()));
  }
  if (call.virial) RETURN_IF_ERROR(CheckLength("virial", *call.virial, 9));
  return CheckGrids(list, call.grids);
}

void ZeroUnreached(const TaskList& list, const CollocateCall& call) {
  for (int level = 0; level < list.num_levels(); ++level) {
    ZeroBeyond(list, call.grids[level], list.lattices()[level].points());
  }
}

void ZeroUnreached(const TaskList& list, const IntegrateCall& call) {
  ZeroBeyond(list, call.hab, list.matrix_length());
  if (call.forces) ZeroBeyond(list, *call.forces, int64_t{3} * list.num_atoms());
  if (call.virial) ZeroBeyond(list, *call.virial, 9);
}

}  // namespace rankmux::grid
