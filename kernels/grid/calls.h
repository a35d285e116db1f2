// The arguments of collocate and integrate. The buffers belong to the rank, which can change their
// contents at any time: values are read from them, but never addresses.

#ifndef RANKMUX_KERNELS_GRID_CALLS_H_
#define RANKMUX_KERNELS_GRID_CALLS_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/grid/operator.h"
#include "kernels/grid/task_list.h"

namespace rankmux::grid {

struct CollocateCall {
  int func = kFuncDensity;
  std::span<const double> pab;
  std::vector<std::span<double>> grids;

  // If so, the grids are DeviceSpans that lie end to end, with just the points of their levels.
  bool grids_on_device = false;
};

struct IntegrateCall {
  bool compute_tau = false;
  std::vector<std::span<const double>> grids;
  std::span<double> hab;
  std::span<const double> pab;  // Read only for forces and virial.
  std::optional<std::span<double>> forces;
  std::optional<std::span<double>> virial;
  bool grids_on_device = false;  // As in CollocateCall.

  int func() const { return compute_tau ? kFuncTau : kFuncDensity; }

  // By how much forces and virial raise the degree of the moments.
  int gradient_degree() const { return virial ? 2 : forces ? 1 : 0; }
};

// Fails with kInvalidArgument for an unknown func or a buffer that is too short.
absl::Status Check(const TaskList& list, const CollocateCall& call);
absl::Status Check(const TaskList& list, const IntegrateCall& call);

// Zeroes the outputs beyond the lengths that an engine writes. For an empty list, which never
// reaches an engine, that is all of them. The call must have passed Check.
void ZeroUnreached(const TaskList& list, const CollocateCall& call);
void ZeroUnreached(const TaskList& list, const IntegrateCall& call);

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_CALLS_H_
