// Sorts the tasks of a batch by C block in three short kernels, with one thread for each task.
//
// The range of C is cut into buckets. Count and Scatter bring each task to its bucket, in the order
// that the atomics happen to give. Rank then compares a task with all others of its bucket, which
// tells it its place in the fixed order, its columns, and whether it is the first of its block.
// That is quadratic in a bucket's size, but buckets are small, and a radix sort takes longer to
// launch than all of this takes to run. Each kernel is bound by a few trips to the L2 cache.

#include <algorithm>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {
namespace {

__device__ int BucketOf(const Job& job, int64_t offset) {
  return static_cast<int>(offset >> job.bucket_shift);
}

__device__ int AreaOf(const Task& task) { return Cover(task.m, kSpan) * Cover(task.n, kSpan); }

// The sum over this lane and those before it.
template <class T>
__device__ T WarpPrefix(T value) {
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const T earlier = Shuffle(value, (Lane() - distance) & (kWarpSize - 1));
    if (Lane() >= distance) value += earlier;
  }
  return value;
}

// atomicAdd for all lanes of a warp, with one trip to memory.
__device__ int Reserve(int32_t* counter, int count) {
  const int through = WarpPrefix(count);
  const int first = Lane() == kWarpSize - 1 && through > 0 ? atomicAdd(counter, through) : 0;
  return Shuffle(first, kWarpSize - 1) + through - count;
}

__global__ void Count(const RANKMUX_GRID_CONSTANT Workspace workspace) {
  const Job& job = workspace.jobs[BlockY()];
  Tally::OfJob& tally = workspace.tally->jobs[BlockY()];
  int64_t work = 0;
  if (const int index = GlobalThread(); index < job.num_tasks) {
    const Task task = job.tasks[index];
    int place = -1;
    if (FaultOf(task, job.lengths) != Fault::kNone) {
      tally.refused = 1;
    } else if (!task.empty()) {
      place = atomicAdd(&job.bucket_sizes[BucketOf(job, task.c)], 1);
      work = int64_t{task.k} * AreaOf(task);
    }
    job.places[index] = place;
  }
  work = WarpPrefix(work);
  if (Lane() == kWarpSize - 1 && work > 0) atomicAdd(&tally.work, work);
}

// Every thread block adds up all bucket sizes for itself, which saves a launch.
__global__ void Scatter(const RANKMUX_GRID_CONSTANT Workspace workspace) {
  constexpr int kEach = kBuckets / kGroupingThreads;
  struct alignas(16) Sizes {
    int32_t of[kEach];
  };
  __shared__ Sizes starts[kGroupingThreads];
  __shared__ int32_t warp_totals[kGroupingThreads / kWarpSize];

  const Job& job = workspace.jobs[BlockY()];
  const int index = GlobalThread();
  const int place = index < job.num_tasks ? job.places[index] : -1;
  const Task task = index < job.num_tasks ? job.tasks[index] : Task();

  Sizes mine = reinterpret_cast<const Sizes*>(job.bucket_sizes)[Thread()];
  int total = 0;
  for (const int32_t size : mine.of) total += size;
  int start = WarpPrefix(total) - total;
  if (Lane() == kWarpSize - 1) warp_totals[Warp()] = start + total;
  __syncthreads();
  for (int warp = 0; warp < Warp(); ++warp) start += warp_totals[warp];
  for (int32_t& value : mine.of) start += std::exchange(value, start);
  starts[Thread()] = mine;
  if (BlockX() == 0) {
    reinterpret_cast<Sizes*>(job.bucket_starts)[Thread()] = mine;
    if (Thread() == kGroupingThreads - 1) job.bucket_starts[kBuckets] = start;
  }
  __syncthreads();

  if (place < 0) return;
  const int bucket = BucketOf(job, task.c);
  job.entries[starts[bucket / kEach].of[bucket % kEach] + place] = {KeyOf(task.c, index), task.k,
                                                                    AreaOf(task)};
}

// What a task learns of its C block from its bucket.
struct Standing {
  int position = 0;  // In the fixed order.
  int64_t begin = 0;
  int first_task = kMaxTasks;
  int num_terms = 0;
  int64_t columns = 0, work = 0;
};

__device__ Standing Compare(const Job& job, uint64_t key) {
  const int bucket = BucketOf(job, BlockOf(key));
  const int first = Load(&job.bucket_starts[bucket]), last = Load(&job.bucket_starts[bucket + 1]);
  Standing standing = {.position = first};
#pragma unroll 8
  for (int i = first; i < last; ++i) {
    const Entry other = Load(&job.entries[i]);
    if (other.key < key) ++standing.position;
    if (BlockOf(other.key) != BlockOf(key)) continue;
    if (other.key < key) standing.begin += other.k;
    standing.first_task = std::min(standing.first_task, IndexOf(other.key));
    ++standing.num_terms;
    standing.columns += other.k;
    standing.work += int64_t{other.k} * other.area;
  }
  return standing;
}

// Whether another C block starts inside this one.
__device__ bool IsEntered(const Job& job, const Task& task) {
  const int first = Load(&job.bucket_starts[BucketOf(job, task.c)]);
  const int last = Load(&job.bucket_starts[BucketOf(job, task.c_end() - 1) + 1]);
  bool entered = false;
#pragma unroll 8
  for (int i = first; i < last; ++i) {
    const int64_t other = BlockOf(Load(&job.entries[i].key));
    entered |= other > task.c && other < task.c_end();
  }
  return entered;
}

__device__ bool IsWide(int m, int n) { return m > kNarrowWidth && n > kNarrowWidth; }

// Decides how many items share the tiles of a block, and how many its sum. The shares of a job add
// up to one, which bounds its items and partial sums.
__device__ void Divide(Item& item, double share) {
  const bool wide = IsWide(item.m, item.n);
  item.tiles = wide ? Cover(item.m, kWideTileSide) * Cover(item.n, kWideTileSide)
                    : Cover(item.m, kNarrowTileRows);
  const auto part_of = [&](int budget) { return static_cast<int>(share * budget); };
  item.tile_stride = std::min(item.tiles, 1 + part_of(kTileItems));
  const int parts = std::min({kMaxParts, item.columns / kMinPartColumns,
                              part_of(wide ? kWideParts : kNarrowParts) / item.tiles,
                              part_of(kPartialDoubles) / item.m / item.n});
  item.parts = std::max(1, parts);
}

// For all lanes of a warp. Those that are not first of a block have no items.
__device__ void Emit(const Workspace& workspace, Item item) {
  static_assert(kNarrowParts <= kTileItems && kWideParts <= kTileItems);
  const int count = item.tile_stride * item.parts;
  const bool wide = IsWide(item.m, item.n);
  const int front = Reserve(&workspace.tally->wide_items, wide ? count : 0);
  const int back = Reserve(&workspace.tally->narrow_items, wide ? 0 : count);
  if (item.parts > 1) {
    item.partials =
        workspace.jobs[item.job].partials +
        atomicAdd(&workspace.tally->jobs[item.job].partial_doubles, item.parts * item.m * item.n);
  }
  int slot = wide ? front : workspace.item_capacity - back - count;
  for (item.first_tile = 0; item.first_tile < item.tile_stride; ++item.first_tile) {
    if (item.parts > 1) workspace.arrivals[slot] = {};
    for (item.part = 0; item.part < item.parts; ++item.part) workspace.items[slot++] = item;
  }
}

__global__ void Rank(const RANKMUX_GRID_CONSTANT Workspace workspace) {
  const Job& job = workspace.jobs[BlockY()];
  Tally::OfJob& tally = workspace.tally->jobs[BlockY()];
  const auto work_of_job = static_cast<double>(tally.work);
  Item item = {};
  if (GlobalThread() < Load(&job.bucket_starts[kBuckets])) {
    const uint64_t key = Load(&job.entries[GlobalThread()].key);
    const Task task = job.tasks[IndexOf(key)];
    const Standing standing = Compare(job, key);
    const bool leads = standing.begin == 0;

    const bool transposed = !IsWide(task.m, task.n) && task.n > task.m;
    const double *a = job.a + task.a, *b = job.b + task.b;
    job.terms[standing.position] = {transposed ? b : a, transposed ? a : b,
                                    static_cast<int32_t>(standing.begin),
                                    static_cast<int32_t>(standing.begin + task.k)};
    const Task& leader = job.tasks[standing.first_task];
    if (leader.m != task.m || leader.n != task.n || standing.columns > kMaxColumns ||
        (leads && IsEntered(job, task))) {
      tally.refused = 1;
    } else if (leads) {
      item = {.terms = &job.terms[standing.position],
              .c = job.c + task.c,
              .num_terms = standing.num_terms,
              .columns = static_cast<int32_t>(standing.columns),
              .m = transposed ? task.n : task.m,
              .n = transposed ? task.m : task.n,
              .job = static_cast<int16_t>(BlockY()),
              .transposed = transposed};
      Divide(item, static_cast<double>(standing.work) / work_of_job);
    }
  }
  Emit(workspace, item);
}

}  // namespace

void LaunchGrouping(Stream& stream, const Workspace& workspace) {
  int most = 1;
  for (const Job& job : workspace.jobs) most = std::max(most, job.num_tasks);
  const Blocks blocks = {(most + kGroupingThreads - 1) / kGroupingThreads, workspace.num_jobs};
  for (auto* kernel : {Count, Scatter, Rank}) {
    Launch(stream, kernel, blocks, kGroupingThreads, workspace);
  }
}

}  // namespace rankmux::multiply::gpu
