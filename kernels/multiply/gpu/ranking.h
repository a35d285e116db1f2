// Finds the place of each task among the others of its bucket, with one thread for each task.
//
// Most buckets are small, and a thread compares its key with all their entries. That would be
// quadratic in a crowded bucket. There the thread block sorts its own keys, reads each entry once,
// finds its place among those keys, and counts it there. Prefix sums then give the ranks.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_RANKING_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_RANKING_H_

#include <algorithm>
#include <cstdint>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {

inline constexpr uint64_t kNoKey = UINT64_MAX;  // Of a thread past the last entry.

__device__ inline int BucketOf(const DeviceBatch& batch, int64_t offset) {
  return static_cast<int>(offset >> batch.bucket_shift);
}

// What comparing a task with the others of its bucket tells about the task and its C block.
struct BucketRank {
  int position = 0;    // The task's index when the batch is sorted by key.
  uint32_t begin = 0;  // The task's first column in the block's product.
  // The low bits of the key of one task of the block, the same for all.
  uint32_t representative = 0;
  int num_terms = 0;
  uint64_t columns = 0;
  bool overlaps = false;  // Two C blocks of the bucket do.
};

// Consecutive entries of a batch.
struct Entries {
  int begin, end;
};

__device__ inline BucketRank RankAlone(const DeviceBatch& batch, Entries bucket, uint64_t key,
                                       const Task& task) {
  const uint64_t later_blocks = KeyOf(task.c + 1, 0),
                 inside = KeyOf(task.c_end(), 0) - later_blocks;
  BucketRank rank = {.position = bucket.begin};
#pragma unroll 8
  for (int i = bucket.begin; i < bucket.end; ++i) {
    const Entry other = Load(&batch.entries[i]);
    const bool earlier = other.key < key, same = (other.key ^ key) < kMaxTasks;
    const uint32_t k = same ? other.k : 0;
    rank.position += earlier;
    rank.begin += earlier ? k : 0;
    rank.representative = same ? static_cast<uint32_t>(other.key) : rank.representative;
    rank.num_terms += same;
    rank.columns += k;
    rank.overlaps |= other.key - later_blocks < inside;
  }
  return rank;
}

// The shared memory of RankTogether. Index p stands for the thread block's p-th key in order.
struct Tallies {
  static constexpr int kLowBits = 12;  // Sums of k are split, since 64-bit atomics are slow here.

  uint64_t unsorted[kGroupingThreads], keys[kGroupingThreads];
  int64_t block_ends[kGroupingThreads];

  // Of the entries from key p - 1 up to key p: their number, and their columns in p's C block.
  uint32_t earlier[kGroupingThreads], earlier_columns[kGroupingThreads];

  // Of a whole C block, at the first of its keys.
  uint32_t terms[kGroupingThreads], low_columns[kGroupingThreads], high_columns[kGroupingThreads];
  uint32_t representative[kGroupingThreads];

  __device__ int KeysBelow(uint64_t key) const {
    return PartitionPoint(0, kGroupingThreads, [&](int p) { return keys[p] < key; });
  }
  __device__ bool HasBlock(int p, int64_t block) const {
    return p < kGroupingThreads && BlockOf(keys[p]) == block;
  }
};

// Adds this thread's share of `entries` to the tallies. Returns whether one of them starts inside
// the C block of a key.
__device__ inline bool AddUpEntries(const DeviceBatch& batch, Entries entries, Tallies& tallies) {
  bool overlaps = false;
  for (int i = entries.begin + Thread(); i < entries.end; i += kGroupingThreads) {
    const Entry entry = Load(&batch.entries[i]);
    const int64_t block = BlockOf(entry.key);
    const int first = tallies.KeysBelow(KeyOf(block, 0)), next = tallies.KeysBelow(entry.key + 1);
    overlaps |= first > 0 && block < tallies.block_ends[first - 1];
    if (next < kGroupingThreads) atomicAdd(&tallies.earlier[next], 1U);
    if (tallies.HasBlock(next, block)) atomicAdd(&tallies.earlier_columns[next], entry.k);
    if (!tallies.HasBlock(first, block)) continue;
    atomicAdd(&tallies.terms[first], 1U);
    atomicAdd(&tallies.low_columns[first], entry.k % (1U << Tallies::kLowBits));
    if (const uint32_t high = entry.k >> Tallies::kLowBits)
      atomicAdd(&tallies.high_columns[first], high);
    atomicMin(&tallies.representative[first], static_cast<uint32_t>(IndexOf(entry.key)));
  }
  return overlaps;
}

// `buckets` are the entries of all buckets that the thread block has a key of.
__device__ inline BucketRank RankTogether(const DeviceBatch& batch, Entries buckets, uint64_t key,
                                          const Task& task) {
  __shared__ Tallies tallies;
  const int t = Thread();
  tallies.unsorted[t] = key;
  tallies.earlier[t] = tallies.earlier_columns[t] = 0;
  tallies.terms[t] = tallies.low_columns[t] = tallies.high_columns[t] = 0;
  tallies.representative[t] = UINT32_MAX;
  __syncthreads();
  int place = 0;
  for (const uint64_t other : tallies.unsorted) place += other < key;
  if (key == kNoKey) place = t;
  tallies.keys[place] = key;
  tallies.block_ends[place] = task.c_end();
  __syncthreads();
  const bool overlaps = AddUpEntries(batch, buckets, tallies);
  __syncthreads();
  tallies.earlier[t] += SumOfEarlierThreads<kGroupingThreads>(tallies.earlier[t]);
  tallies.earlier_columns[t] += SumOfEarlierThreads<kGroupingThreads>(tallies.earlier_columns[t]);
  __syncthreads();
  const int first = tallies.KeysBelow(KeyOf(task.c, 0));
  return {.position = buckets.begin + static_cast<int>(tallies.earlier[place]),
          .begin =
              tallies.earlier_columns[place] - (first > 0 ? tallies.earlier_columns[first - 1] : 0),
          .representative = tallies.representative[first],
          .num_terms = static_cast<int>(tallies.terms[first]),
          .columns = tallies.low_columns[first] +
                     (uint64_t{tallies.high_columns[first]} << Tallies::kLowBits),
          .overlaps = overlaps};
}

// All threads of a thread block must call it, with the keys of consecutive entries.
__device__ inline BucketRank RankInBucket(const DeviceBatch& batch, uint64_t key,
                                          const Task& task) {
  __shared__ Entries buckets;
  __shared__ uint32_t is_crowded[kGroupingThreads / kWarpSize];
  Entries own = {};
  if (key != kNoKey) {
    const int bucket = BucketOf(batch, BlockOf(key));
    own = {Load(&batch.bucket_starts[bucket]), Load(&batch.bucket_starts[bucket + 1])};
    if (Thread() == 0) buckets.begin = own.begin;
    if (Thread() == kGroupingThreads - 1 || GlobalThread() == batch.bucket_starts[kBuckets] - 1)
      buckets.end = own.end;
  }
  const uint32_t in_warp = WarpOr(own.end - own.begin > kCrowded ? 1 : 0);
  if (Lane() == 0) is_crowded[Warp()] = in_warp;
  __syncthreads();
  uint32_t in_block = 0;
  for (const uint32_t flag : is_crowded) in_block |= flag;
  return in_block != 0 ? RankTogether(batch, buckets, key, task) : RankAlone(batch, own, key, task);
}

// Whether a C block of a later bucket starts inside that of a task that `leads`. All lanes of a
// warp must call it, and read crowded buckets together.
__device__ inline bool ReachesLaterBlock(const DeviceBatch& batch, const Task& task, bool leads) {
  Entries later = {};
  if (leads) {
    later = {Load(&batch.bucket_starts[BucketOf(batch, task.c) + 1]),
             Load(&batch.bucket_starts[BucketOf(batch, task.c_end() - 1) + 1])};
  }
  const auto starts_before = [&](int64_t end, Entries entries, int stride) {
    bool found = false;
#pragma unroll 16
    for (int i = entries.begin; i < entries.end; i += stride)
      found |= BlockOf(Load(&batch.entries[i].key)) < end;
    return found;
  };
  bool needs_help = later.end - later.begin > kCrowded;
  bool found = !needs_help && starts_before(task.c_end(), later, 1);
  for (int lane = 0; (lane = WarpMax(needs_help ? Lane() : -1)) >= 0;) {
    const Entries theirs = {Shuffle(later.begin, lane) + Lane(), Shuffle(later.end, lane)};
    const bool any = WarpOr(starts_before(Shuffle(task.c_end(), lane), theirs, kWarpSize)) != 0;
    if (Lane() != lane) continue;
    found = any;
    needs_help = false;
  }
  return found;
}

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_RANKING_H_
