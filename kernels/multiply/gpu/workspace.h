// What the multiply kernels hand to each other.
//
// The tasks of one C block make a single product: their columns of A, side by side, times their
// columns of B. Grouping finds these products, and cuts them into items of work.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_WORKSPACE_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_WORKSPACE_H_

#include <array>
#include <cstdint>

#include "kernels/gpu/runtime.h"
#include "kernels/multiply/engine.h"
#include "kernels/multiply/gpu/tuning.h"

namespace rankmux::multiply::gpu {

using namespace rankmux::gpu;  // NOLINT(google-build-using-namespace): the kernels' language.

// A task in its bucket.
struct alignas(16) Entry {
  uint64_t key;  // KeyOf(task.c, the task's index).
  uint32_t k;
  uint32_t unused;
};

// A task as the columns [begin, end) of its block's product.
struct alignas(16) Term {
  const double* a;
  const double* b;
  int32_t begin, end;
  int64_t unused;  // Explicit, because the compiler would copy padding byte by byte.
};

// Who computes an item.
enum class Executor : uint8_t {
  kWarp,
  kTeam,    // A thread block, whose warps share out the columns.
  kStaged,  // A thread block, whose warps share out the tile.
};

// A unit of work: part `part` of the `parts` of a C block's sum, for the tiles first_tile,
// first_tile + tile_stride, ... below `tiles`. The parts of one tile are consecutive items.
struct alignas(16) Item {
  const Term* terms;
  double* c;
  double alpha;
  int32_t num_terms, columns;
  int32_t m, n;
  int32_t first_tile, tiles;
  // If parts > 1: the tile's offset in Workspace::partials. The item then has only one tile.
  int32_t partials;
  uint16_t tile_stride;
  int16_t part, parts;
  uint8_t batch;
  Executor executor;
  uint8_t tile_m, tile_n;  // In fragments.
  bool heavy;       // Its block is a large fraction of the batch's work, so it is started first.
  bool transposed;  // A and B are swapped, and so are m and n; see IsTransposed.
};

struct Counters {
  // For each batch, the sum over its tasks of k times the area of their C block.
  // NOLINTNEXTLINE(google-runtime-int): for atomicAdd.
  std::array<unsigned long long, Engine::kMaxBatches> work;
  alignas(128) uint32_t refused;  // A bit for each batch.
  int32_t heavy_items, block_items, warp_items, partial_doubles;
  uint32_t tickets;  // The shared counter of ItemQueue.
};

// One batch on the device.
struct DeviceBatch {
  int32_t num_tasks;
  int32_t bucket_shift;  // An offset in c, shifted right by this, is its bucket.
  double alpha;
  Lengths lengths;
  const double* a;
  const double* b;
  double* c;

  Task* tasks;
  int32_t* bucket_sizes;   // [kBuckets], all zero before and after the grouping.
  int32_t* bucket_starts;  // [kBuckets + 1]
  int32_t* places;         // For each task, its index within its bucket.
  Entry* entries;
  Term* terms;
};

struct Workspace {
  Counters* counters;
  // First the heavy items, in kParts slots for each batch, then the other items for thread blocks.
  // The items for single warps fill the array from its end.
  Item* items;
  // Indexed by the slot of a tile's first part: the counts of stored parts; see StorePart.
  std::array<uint32_t, kWarps>* arrivals;
  double* partials;
  int32_t item_capacity;
  int32_t num_batches;
  std::array<DeviceBatch, Engine::kMaxBatches> batches;
  uint32_t* heartbeat;  // See DeviceHeartbeat.
};

// Checks the tasks of each batch, and makes terms and items of them.
void LaunchGrouping(Stream& stream, const Workspace& workspace);

// Adds the items of the batches that were not refused to C. It can be repeated.
void LaunchProducts(Stream& stream, const Workspace& workspace, int multiprocessors);

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_WORKSPACE_H_
