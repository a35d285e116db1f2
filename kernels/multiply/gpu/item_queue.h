// Decides which items a warp works on, and in which order:
//
//   1. At most one item for its whole thread block, so that the heavy items start at once.
//   2. Items for single warps, which are many and alike, and are dealt out round-robin.
//   3. The other items for thread blocks, taken from a shared counter to even out the load.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_ITEM_QUEUE_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_ITEM_QUEUE_H_

#include <algorithm>
#include <utility>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {

// Every warp of the launch must construct one, and call Next until it returns -1.
class ItemQueue {
 public:
  // Waits for the grouping kernels to end.
  __device__ ItemQueue(const Workspace& workspace, int blocks, int warp)
      : workspace_(workspace), blocks_(blocks), next_((blocks - 1 - BlockX()) * kWarps + warp) {
    JoinEarlierKernel();
    Prefetch(&workspace.items[BlockX()]);
    Prefetch(&workspace.items[SlotOfWarp(next_)]);
    const Counters& counters = *workspace.counters;
    refused_ = counters.refused;
    heavy_items_ = counters.heavy_items;
    warp_items_ = counters.warp_items;
    const int block_items = heavy_items_ + counters.block_items;
    const int idle = blocks - CeilDiv(warp_items_, kWarps);
    first_items_ = std::min({std::max(heavy_items_, idle), block_items, blocks});
    later_items_ = block_items - first_items_;
    has_first_item_ = BlockX() < first_items_;
  }

  __device__ bool IsRefused(int batch) const { return (refused_ >> batch & 1) != 0; }

  // Returns the index in Workspace::items of this warp's next item, or -1 at the end. `ticket` must
  // be in shared memory. Call it from one place only, since all warps must meet at the same
  // barriers.
  __device__ int Next(int& ticket) {
    if (std::exchange(has_first_item_, false)) return SlotOfBlock(BlockX());
    if (next_ < warp_items_) {
      Prefetch(&workspace_.items[std::max(0, SlotOfWarp(next_ + blocks_ * kWarps))]);
      return SlotOfWarp(std::exchange(next_, next_ + blocks_ * kWarps));
    }
    if (later_items_ == 0) return -1;
    __syncthreads();
    // Each thread block stops at its first ticket past the items, so later_items_ + blocks_ tickets
    // are taken in all. The last wraps the counter to zero, ready for a repeated launch.
    if (Thread() == 0)
      ticket =
          static_cast<int>(atomicInc(&workspace_.counters->tickets, later_items_ + blocks_ - 1));
    __syncthreads();
    return ticket < later_items_ ? SlotOfBlock(first_items_ + ticket) : -1;
  }

 private:
  __device__ int SlotOfWarp(int i) const { return workspace_.item_capacity - 1 - i; }
  __device__ int SlotOfBlock(int i) const {
    return i < heavy_items_ ? i : i - heavy_items_ + workspace_.num_batches * kParts;
  }

  const Workspace& workspace_;
  const int blocks_;
  int next_;
  bool has_first_item_;
  uint32_t refused_;
  int heavy_items_, warp_items_;
  // How many items thread blocks take in step 1, and how many in step 3.
  int first_items_, later_items_;
};

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_ITEM_QUEUE_H_
