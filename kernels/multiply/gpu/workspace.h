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
  int32_t k;
  int32_t area;  // Of its C block, in products of two fragments.
};

// A task as the columns [begin, end) of its block's product.
struct alignas(16) Term {
  const double* a;
  const double* b;
  int32_t begin, end;
};

// One part of the sum, for some tiles of a C block. A narrow item is for a warp, a wide one for a
// thread block. The parts of a tile are neighbouring items.
struct alignas(16) Item {
  const Term* terms;
  double* c;
  double* partials;  // A copy of the block for each part, if there are several.
  int32_t num_terms, columns;
  int32_t m, n;
  int32_t first_tile, tile_stride, tiles;
  int32_t part, parts;
  int16_t job;
  bool transposed;  // A and B have changed places, so that m is the longer side.
};

// Zero at the start of a launch.
struct Tally {
  struct OfJob {
    unsigned long long work;  // NOLINT(google-runtime-int): as atomicAdd has it.
    int32_t partial_doubles;
    int32_t refused;
  };

  std::array<OfJob, Engine::kMaxBatches> jobs;
  int32_t wide_items, narrow_items;
  uint32_t wide_items_taken;
};

// One batch on the device.
struct Job {
  int32_t num_tasks;
  int32_t bucket_shift;  // From an offset in c to its bucket.
  double alpha;
  Lengths lengths;
  const double* a;
  const double* b;
  double* c;

  Task* tasks;
  int32_t* bucket_sizes;   // [kBuckets], zero at the start.
  int32_t* bucket_starts;  // [kBuckets + 1]
  int32_t* places;         // Of each task within its bucket, or -1.
  Entry* entries;
  Term* terms;
  double* partials;  // [kPartialDoubles]
};

struct Workspace {
  Tally* tally;
  Item* items;  // Wide ones from the front, and narrow ones from the back.
  std::array<uint32_t, kWarps>* arrivals;  // Beside the first part of a tile: how many are done.
  int32_t item_capacity;
  int32_t num_jobs;
  std::array<Job, Engine::kMaxBatches> jobs;
};

// Checks the tasks of each job, and makes terms and items of them.
void LaunchGrouping(Stream& stream, const Workspace& workspace);

// Adds the items of the jobs that were not refused to C. It can be repeated.
void LaunchProducts(Stream& stream, const Workspace& workspace, int multiprocessors);

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_WORKSPACE_H_
