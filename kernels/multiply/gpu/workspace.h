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
  uint64_t key;
  uint32_t k;
  uint32_t area;  // Of its C block, in products of two fragments.
};

// A task as the columns [begin, end) of its block's product.
struct alignas(16) Term {
  const double* a;
  const double* b;
  int32_t begin, end;
  int64_t unused;  // Padding would be copied byte by byte.
};

// Who computes an item.
enum class Executor : uint8_t {
  kWarp,
  kTeam,    // A thread block, whose warps share out the columns.
  kStaged,  // A thread block, whose warps share out the tile.
};

// One part of the sum, for some tiles of a C block. The parts of a tile are neighbouring items.
struct alignas(16) Item {
  const Term* terms;
  double* c;
  double alpha;
  int32_t num_terms, columns;
  int32_t m, n;
  int32_t first_tile, tiles;
  int32_t partials;  // Where the parts' sums go, if there are several. The item has one tile then.
  uint16_t tile_stride;
  int16_t part, parts;
  uint8_t batch;
  Executor executor;
  uint8_t tile_m, tile_n;  // In fragments.
  bool heavy;              // It has a large share of the work, and must not start last.
  bool transposed;         // A and B have changed places, so that m is the longer side.
};

struct Counters {
  // NOLINTNEXTLINE(google-runtime-int): for atomicAdd.
  std::array<unsigned long long, Engine::kMaxBatches> work;
  alignas(128) uint32_t refused;  // A bit for each batch.
  int32_t heavy_items, block_items, warp_items, partial_doubles;
  uint32_t tickets;
};

// One batch on the device.
struct DeviceBatch {
  int32_t num_tasks;
  int32_t bucket_shift;  // From an offset in c to its bucket.
  double alpha;
  Lengths lengths;
  const double* a;
  const double* b;
  double* c;

  Task* tasks;
  int32_t* bucket_sizes;   // [kBuckets], zero before and after.
  int32_t* bucket_starts;  // [kBuckets + 1]
  int32_t* places;         // Of each task within its bucket.
  Entry* entries;
  Term* terms;
};

struct Workspace {
  Counters* counters;
  // The heavy ones, with room for kParts of each batch. Then the others of thread blocks, and from
  // the back those of warps.
  Item* items;
  std::array<uint32_t, kWarps>* arrivals;  // Beside the first part of a tile: how many are done.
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
