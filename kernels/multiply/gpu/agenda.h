// Decides which items a warp works on, in which order: perhaps one for its thread block, so that
// the heavy ones start at once; then those of warps, which are many and alike, dealt out in turn;
// and last the others of thread blocks, taken as needed, which evens out the load.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_AGENDA_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_AGENDA_H_

#include <algorithm>
#include <utility>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {

// For all warps of a launch together.
class Agenda {
 public:
  // Waits for the grouping.
  __device__ Agenda(const Workspace& workspace, int blocks, int warp)
      : workspace_(workspace), blocks_(blocks), next_((blocks - 1 - BlockX()) * kWarps + warp) {
    JoinEarlierKernel();
    Prefetch(&workspace.items[BlockX()]);
    Prefetch(&workspace.items[SlotOfWarp(next_)]);
    const Tally& tally = *workspace.tally;
    refused_ = tally.refused;
    heavy_items_ = tally.heavy_items;
    warp_items_ = tally.warp_items;
    const int block_items = heavy_items_ + tally.block_items;
    const int idle = blocks - Cover(warp_items_, kWarps);
    opened_ = std::min({std::max(heavy_items_, idle), block_items, blocks});
    drawn_ = block_items - opened_;
    opens_ = BlockX() < opened_;
  }

  __device__ bool IsRefused(int job) const { return (refused_ >> job & 1) != 0; }

  // The slot of an item, or -1 at the end. `ticket` is in shared memory. Call it from one place
  // only, since all warps must meet at the same barriers.
  __device__ int Next(int& ticket) {
    if (std::exchange(opens_, false)) return SlotOfBlock(BlockX());
    if (next_ < warp_items_) {
      Prefetch(&workspace_.items[std::max(0, SlotOfWarp(next_ + blocks_ * kWarps))]);
      return SlotOfWarp(std::exchange(next_, next_ + blocks_ * kWarps));
    }
    if (drawn_ == 0) return -1;
    __syncthreads();
    // Each thread block draws one blank, and the last of those leaves the counter at zero again.
    if (Thread() == 0)
      ticket = static_cast<int>(atomicInc(&workspace_.tally->tickets, drawn_ + blocks_ - 1));
    __syncthreads();
    return ticket < drawn_ ? SlotOfBlock(opened_ + ticket) : -1;
  }

 private:
  __device__ int SlotOfWarp(int i) const { return workspace_.item_capacity - 1 - i; }
  __device__ int SlotOfBlock(int i) const {
    return i < heavy_items_ ? i : i - heavy_items_ + workspace_.num_jobs * kParts;
  }

  const Workspace& workspace_;
  const int blocks_;
  int next_;
  bool opens_;
  uint32_t refused_;
  int heavy_items_, warp_items_;
  int opened_, drawn_;  // The items that thread blocks open with, and those that they draw.
};

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_AGENDA_H_
