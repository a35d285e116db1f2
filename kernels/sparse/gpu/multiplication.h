#ifndef RANKMUX_KERNELS_SPARSE_GPU_MULTIPLICATION_H_
#define RANKMUX_KERNELS_SPARSE_GPU_MULTIPLICATION_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "kernels/gpu/arena.h"
#include "kernels/gpu/engines.h"
#include "kernels/sparse/engine.h"
#include "kernels/sparse/slabs.h"

namespace rankmux::sparse::gpu {

// The shares lie end to end.
struct DeviceResult final : Result {
  uint64_t device_bytes() const override { return memory.bytes(); }

  std::vector<int32_t> row_sizes, column_sizes;
  rankmux::gpu::Arena memory;
  const Block* blocks = nullptr;
  const double* values = nullptr;
};

// What one engine computes with.
struct Resources {
  int multiprocessors;
  rankmux::gpu::DeviceHeartbeat& heartbeat;
  rankmux::gpu::Stream kernels{}, bus{};  // Values arrive while the index is being sorted.
};

// Computes a product all at once, or fails with a Shortage. If a block is bad it fails with
// kInvalidArgument, and does not say which. With `old_c`, the product's C must have one part that
// names its memory, and be read.
absl::StatusOr<std::unique_ptr<DeviceResult>> MultiplyOnDevice(const Slab& slab,
                                                               Resources& resources,
                                                               const DeviceResult* old_c = nullptr);

}  // namespace rankmux::sparse::gpu

#endif  // RANKMUX_KERNELS_SPARSE_GPU_MULTIPLICATION_H_
