// Sorts the tasks of a batch by C block in three short kernels, with one thread for each task.
//
// The offsets of C are cut into kBuckets equal ranges. Count and Scatter bring each task to its
// bucket, in the order that the atomics happen to give. Rank then finds the task's place among the
// others of its bucket; see ranking.h. The thread of a block's first task creates the items. A
// radix sort would take longer to launch than all of this takes to run. Each kernel is bound by the
// latency of a few reads from the L2 cache.

#include <algorithm>
#include <utility>

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/items.h"
#include "kernels/multiply/gpu/ranking.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {
namespace {

__device__ void Refuse(const Workspace& workspace) {
  atomicOr(&workspace.counters->refused, 1U << BlockY());
}

__global__ void Count(const RANKMUX_GRID_CONSTANT Workspace workspace) {
  JoinEarlierKernel();
  const DeviceBatch& batch = workspace.batches[BlockY()];
  const int index = GlobalThread();
  if (index == 0 && BlockY() == 0) *workspace.counters = {};
  if (index >= batch.num_tasks) return;
  const Task task = batch.tasks[index];
  if (FaultOf(task, batch.lengths) != Fault::kNone || task.empty()) return;
  batch.places[index] = atomicAdd(&batch.bucket_sizes[BucketOf(batch, task.c)], 1);
}

// Every thread block adds up all bucket sizes for itself, which saves a launch.
__global__ void Scatter(const RANKMUX_GRID_CONSTANT Workspace workspace) {
  constexpr int kEach = kBuckets / kScatterThreads, kScatterWarps = kScatterThreads / kWarpSize;
  struct alignas(16) Sizes {
    int32_t of[kEach];
  };
  __shared__ Sizes starts[kScatterThreads];
  __shared__ int32_t warp_sizes[kScatterWarps];
  __shared__ int64_t warp_work[kScatterWarps];

  const DeviceBatch& batch = workspace.batches[BlockY()];
  const int index = GlobalThread();
  const Task task = index < batch.num_tasks ? batch.tasks[index] : Task();
  const bool sound = FaultOf(task, batch.lengths) == Fault::kNone;
  const int64_t work =
      WarpPrefix(sound ? static_cast<int64_t>(task.k * AreaOf(task.m, task.n)) : 0);

  JoinEarlierKernel();
  const int place = sound && !task.empty() ? batch.places[index] : -1;
  Sizes mine = reinterpret_cast<const Sizes*>(batch.bucket_sizes)[Thread()];
  int total = 0;
  for (const int32_t size : mine.of) total += size;
  int start = WarpPrefix(total) - total;
  if (Lane() == kWarpSize - 1) {
    warp_sizes[Warp()] = start + total;
    warp_work[Warp()] = work;
  }
  __syncthreads();
  start += WarpSum(Lane() < Warp() ? warp_sizes[Lane()] : 0);
  for (int32_t& value : mine.of) start += std::exchange(value, start);
  starts[Thread()] = mine;
  if (BlockX() == 0) {
    reinterpret_cast<Sizes*>(batch.bucket_starts)[Thread()] = mine;
    if (Thread() == kScatterThreads - 1) batch.bucket_starts[kBuckets] = start;
  }
  __syncthreads();

  if (place >= 0) {
    const int bucket = BucketOf(batch, task.c);
    batch.entries[starts[bucket / kEach].of[bucket % kEach] + place] = {
        KeyOf(task.c, index), static_cast<uint32_t>(task.k)};
  }
  if (!sound) Refuse(workspace);
  if (Warp() > 0) return;
  const int64_t block_work = WarpSum(Lane() < kScatterWarps ? warp_work[Lane()] : 0);
  if (Lane() == 0) atomicAdd(&workspace.counters->work[BlockY()], block_work);
}

__global__ void Rank(const RANKMUX_GRID_CONSTANT Workspace workspace) {
  const DeviceBatch& batch = workspace.batches[BlockY()];
  JoinEarlierKernel();
  const auto work_of_batch = static_cast<double>(workspace.counters->work[BlockY()]);
  const int index = GlobalThread();
  if (index < batch.num_tasks) Prefetch(&batch.entries[index]);
  for (int bucket = index; BlockX() == 0 && bucket < kBuckets; bucket += kGroupingThreads)
    batch.bucket_sizes[bucket] = 0;
  const int entries = batch.bucket_starts[kBuckets];
  if (BlockX() * kGroupingThreads >= entries) return;

  const bool has_task = index < entries;
  const uint64_t key = has_task ? batch.entries[index].key : kNoKey;
  const Task task = has_task ? batch.tasks[IndexOf(key)] : Task();
  const BucketRank standing = RankInBucket(batch, key, task);
  const bool leads = has_task && standing.begin == 0;
  const bool overlaps = ReachesLaterBlock(batch, task, leads) || standing.overlaps;
  if (overlaps) Refuse(workspace);
  Item item = {};
  if (has_task) {
    const bool transposed = IsTransposed(task.m, task.n);
    const double *a = batch.a + task.a, *b = batch.b + task.b;
    batch.terms[standing.position] = {transposed ? b : a, transposed ? a : b,
                                      static_cast<int32_t>(standing.begin),
                                      static_cast<int32_t>(standing.begin + task.k)};
    const Task& representative = batch.tasks[IndexOf(standing.representative)];
    if (representative.m != task.m || representative.n != task.n ||
        standing.columns > kMaxColumns) {
      Refuse(workspace);
    } else if (leads) {
      item = {.terms = &batch.terms[standing.position],
              .c = batch.c + task.c,
              .alpha = batch.alpha,
              .num_terms = standing.num_terms,
              .columns = static_cast<int32_t>(standing.columns),
              .m = transposed ? task.n : task.m,
              .n = transposed ? task.m : task.n,
              .batch = static_cast<uint8_t>(BlockY()),
              .transposed = transposed};
      Divide(item, static_cast<double>(standing.columns * AreaOf(task.m, task.n)) / work_of_batch);
    }
  }
  Emit(workspace, item);
}

}  // namespace

void LaunchGrouping(Stream& stream, const Workspace& workspace) {
  int most = 1;
  for (const DeviceBatch& batch : workspace.batches) most = std::max(most, batch.num_tasks);
  const auto blocks = [&](int threads) {
    return Blocks{DivideRoundingUp(most, threads), workspace.num_batches};
  };
  Launch(stream, Count, blocks(kGroupingThreads), kGroupingThreads, workspace);
  LaunchEarly(stream, Scatter, blocks(kScatterThreads), kScatterThreads, workspace);
  LaunchEarly(stream, Rank, blocks(kGroupingThreads), kGroupingThreads, workspace);
}

}  // namespace rankmux::multiply::gpu
