#ifndef RANKMUX_KERNELS_GRID_GPU_PLAN_H_
#define RANKMUX_KERNELS_GRID_GPU_PLAN_H_

#include <array>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "kernels/gpu/arena.h"
#include "kernels/grid/engine.h"
#include "kernels/grid/gpu/resident_list.h"

namespace rankmux::grid::gpu {

using rankmux::gpu::Arena;
using rankmux::gpu::Stream;

struct GpuPlan final : Plan {
  Arena memory;
  ResidentList list = {};
  const ResidentList* on_device = nullptr;  // A copy of `list`.

  // The doubles that all tasks need together.
  int64_t cab_size = 0;
  std::array<int64_t, kMaxExtraDegree + 1> coefficients_size = {};
};

// Places, sorts and bins the tasks on the device, and waits for that.
absl::StatusOr<std::shared_ptr<const Plan>> MakePlan(const TaskList& list, Stream& stream);

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_PLAN_H_
