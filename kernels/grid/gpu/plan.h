#ifndef RANKMUX_KERNELS_GRID_GPU_PLAN_H_
#define RANKMUX_KERNELS_GRID_GPU_PLAN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "kernels/gpu/arena.h"
#include "kernels/grid/engine.h"
#include "kernels/grid/gpu/resident_list.h"

namespace rankmux::grid::gpu {

using rankmux::gpu::Arena;
using rankmux::gpu::Stream;

struct GpuPlan final : Plan {
  explicit GpuPlan(const TaskList& source) : order(source) {}
  uint64_t device_bytes() const override { return memory.bytes(); }

  const ShapeOrder order;
  Arena memory;
  ResidentList list = {};
  const ResidentList* on_device = nullptr;  // A copy of `list`.
};

// Builds the ResidentList of `list` on the device, and waits until it is complete.
absl::StatusOr<std::shared_ptr<const Plan>> MakePlan(const TaskList& list, Stream& stream);

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_PLAN_H_
