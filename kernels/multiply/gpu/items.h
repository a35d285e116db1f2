// Puts the items of C blocks where ItemQueue finds them.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_ITEMS_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_ITEMS_H_

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {

// Acts as atomicAdd(counter, count) in every lane of a warp, with at most one atomic operation.
__device__ inline int Reserve(int32_t* counter, int count) {
  if (WarpOr(count) == 0) return 0;
  const int through = WarpPrefix(count);
  const int first = Lane() == kWarpSize - 1 ? atomicAdd(counter, through) : 0;
  return Shuffle(first, kWarpSize - 1) + through - count;
}

// The doubles that the parts of one tile take in Workspace::partials.
__device__ inline int PartialsPerTile(const Item& item) {
  return item.parts > 1 ? item.parts * TileDoubles(item) : 0;
}

// Takes room for the items of a C block, which Divide has described in `item`. Returns their first
// slot, and sets item.partials. All lanes of a warp must call it, if only with an empty item.
__device__ inline int ReserveItems(const Workspace& workspace, Item& item) {
  const int count = item.tile_stride * item.parts;
  const bool alone = item.executor == Executor::kWarp;
  Counters& counters = *workspace.counters;
  const int front = workspace.num_batches * kParts +
                    Reserve(&counters.block_items, alone || item.heavy ? 0 : count);
  const int back =
      workspace.item_capacity - count - Reserve(&counters.warp_items, alone ? count : 0);
  if (item.parts > 1)
    item.partials = atomicAdd(&counters.partial_doubles, item.tiles * PartialsPerTile(item));
  return item.heavy ? atomicAdd(&counters.heavy_items, count) : alone ? back : front;
}

// Fills those slots for the tiles first, first + stride, and so on.
__device__ inline void WriteItems(const Workspace& workspace, const Item& block, int first_slot,
                                  int first, int stride) {
  Item item = block;
  for (item.first_tile = first; item.first_tile < item.tile_stride; item.first_tile += stride) {
    const int slot = first_slot + item.first_tile * item.parts;
    item.partials = block.partials + item.first_tile * PartialsPerTile(item);
    if (item.parts > 1) workspace.arrivals[slot] = {};
    for (item.part = 0; item.part < item.parts; ++item.part)
      workspace.items[slot + item.part] = item;
  }
}

// Does both, for one C block in each lane.
__device__ inline void Emit(const Workspace& workspace, Item item) {
  const int slot = ReserveItems(workspace, item);
  WriteItems(workspace, item, slot, 0, 1);
}

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_ITEMS_H_
