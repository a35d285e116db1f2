// Sorts the tasks of a batch by C block in three short kernels, with one thread for each task.
//
// The offsets of C are cut into kBuckets equal ranges. Count and Scatter bring each task to its
// bucket, in the order that the atomics happen to give. Rank then compares a task with all others
// of its bucket. That gives the task's position in the order of KeyOf, its columns in the block's
// product, and whether it is the block's first task, whose thread creates the items. Ranking is
// quadratic in a bucket's size, but buckets are small, and a radix sort takes longer to launch than
// all of this takes to run. Each kernel is bound by the latency of a few reads from the L2 cache.

#include <algorithm>
#include <utility>

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {
namespace {

__device__ void Refuse(const Workspace& workspace) {
  atomicOr(&workspace.counters->refused, 1U << BlockY());
}

__device__ int BucketOf(const DeviceBatch& batch, int64_t offset) {
  return static_cast<int>(offset >> batch.bucket_shift);
}

__device__ uint32_t AreaOf(const Task& task) {
  return CeilDiv(task.m, kSpan) * CeilDiv(task.n, kSpan);
}

// The sum over this lane and those before it.
template <class T>
__device__ T WarpPrefix(T value) {
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const T earlier = Shuffle(value, (Lane() - distance) & (kWarpSize - 1));
    if (Lane() >= distance) value += earlier;
  }
  return value;
}

template <class T>
__device__ T WarpSum(T value) {
  return Shuffle(WarpPrefix(value), kWarpSize - 1);
}

// Acts as atomicAdd(counter, count) in every lane of a warp, with at most one atomic operation.
__device__ int Reserve(int32_t* counter, int count) {
  if (WarpOr(count) == 0) return 0;
  const int through = WarpPrefix(count);
  const int first = Lane() == kWarpSize - 1 ? atomicAdd(counter, through) : 0;
  return Shuffle(first, kWarpSize - 1) + through - count;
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
  const int64_t work = WarpPrefix(sound ? int64_t{task.k} * AreaOf(task) : 0);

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
        KeyOf(task.c, index), static_cast<uint32_t>(task.k), AreaOf(task)};
  }
  if (!sound) Refuse(workspace);
  if (Warp() > 0) return;
  const int64_t block_work = WarpSum(Lane() < kScatterWarps ? warp_work[Lane()] : 0);
  if (Lane() == 0) atomicAdd(&workspace.counters->work[BlockY()], block_work);
}

// What comparing a task with the others of its bucket tells about the task and its C block.
struct BucketRank {
  int position = 0;    // The task's index when the batch is sorted by key.
  uint32_t begin = 0;  // The task's first column in the block's product.
  uint32_t representative =
      0;  // The low bits of the key of one task of the block, the same for all.
  int num_terms = 0;
  uint64_t columns = 0, work = 0;
};

__device__ BucketRank Compare(const DeviceBatch& batch, uint64_t key) {
  const int bucket = BucketOf(batch, BlockOf(key));
  const int first = Load(&batch.bucket_starts[bucket]),
            last = Load(&batch.bucket_starts[bucket + 1]);
  BucketRank standing = {.position = first};
#pragma unroll 8
  for (int i = first; i < last; ++i) {
    const Entry other = Load(&batch.entries[i]);
    const bool earlier = other.key < key, same = (other.key ^ key) < kMaxTasks;
    const uint32_t k = same ? other.k : 0;
    standing.position += earlier;
    standing.begin += earlier ? k : 0;
    standing.representative = same ? static_cast<uint32_t>(other.key) : standing.representative;
    standing.num_terms += same;
    standing.columns += k;
    standing.work += uint64_t{k} * other.area;
  }
  return standing;
}

// Whether another C block starts inside the block of `task`, which has num_terms tasks.
__device__ bool OverlapsAnotherBlock(const DeviceBatch& batch, const Task& task, int num_terms) {
  const int first = Load(&batch.bucket_starts[BucketOf(batch, task.c)]);
  const int last = Load(&batch.bucket_starts[BucketOf(batch, task.c_end() - 1) + 1]);
  if (last - first == num_terms) return false;
  const uint64_t least = KeyOf(task.c, 0), range = KeyOf(task.c_end(), 0) - least;
  int inside = 0;
#pragma unroll 16
  for (int i = first; i < last; ++i) inside += Load(&batch.entries[i].key) - least < range;
  return inside != num_terms;
}

// Writes the items of a C block to workspace.items. All lanes of a warp must call it. A lane whose
// task is not the first of its block passes an empty `item`, and writes nothing.
__device__ void Emit(const Workspace& workspace, Item item) {
  const int count = item.tile_stride * item.parts;
  const int doubles = item.parts > 1 ? item.parts * TileDoubles(item) : 0;
  const bool alone = item.executor == Executor::kWarp;
  Counters& counters = *workspace.counters;
  const int front = workspace.num_batches * kParts +
                    Reserve(&counters.block_items, alone || item.heavy ? 0 : count);
  const int back =
      workspace.item_capacity - count - Reserve(&counters.warp_items, alone ? count : 0);
  int slot = item.heavy ? atomicAdd(&counters.heavy_items, count) : alone ? back : front;
  if (doubles > 0) item.partials = atomicAdd(&counters.partial_doubles, item.tiles * doubles);
  for (item.first_tile = 0; item.first_tile < item.tile_stride; ++item.first_tile) {
    if (item.parts > 1) workspace.arrivals[slot] = {};
    for (item.part = 0; item.part < item.parts; ++item.part) workspace.items[slot++] = item;
    item.partials += doubles;
  }
}

__global__ void Rank(const RANKMUX_GRID_CONSTANT Workspace workspace) {
  const DeviceBatch& batch = workspace.batches[BlockY()];
  JoinEarlierKernel();
  const auto work_of_batch = static_cast<double>(workspace.counters->work[BlockY()]);
  const int index = GlobalThread();
  if (index < batch.num_tasks) Prefetch(&batch.entries[index]);
  for (int bucket = index; BlockX() == 0 && bucket < kBuckets; bucket += kGroupingThreads)
    batch.bucket_sizes[bucket] = 0;
  Item item = {};
  if (index < batch.bucket_starts[kBuckets]) {
    const uint64_t key = batch.entries[index].key;
    const Task task = batch.tasks[IndexOf(key)];
    const BucketRank standing = Compare(batch, key);
    const bool leads = standing.begin == 0;

    const bool transposed = IsTransposed(task);
    const double *a = batch.a + task.a, *b = batch.b + task.b;
    batch.terms[standing.position] = {transposed ? b : a, transposed ? a : b,
                                      static_cast<int32_t>(standing.begin),
                                      static_cast<int32_t>(standing.begin + task.k)};
    const Task& representative = batch.tasks[IndexOf(standing.representative)];
    if (representative.m != task.m || representative.n != task.n ||
        standing.columns > kMaxColumns ||
        (leads && OverlapsAnotherBlock(batch, task, standing.num_terms))) {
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
      Divide(item, static_cast<double>(standing.work) / work_of_batch);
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
