// Takes a warp's sums from its registers to C.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_WRITE_BACK_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_WRITE_BACK_H_

#include <array>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {

// The item that a warp is working on, with the addresses for its partial sums. In shared memory.
struct Assignment {
  Item item;
  double* partials;
  std::array<uint32_t, kWarps>* arrivals;
};

// Calls f(sum, address) for each of this lane's sums. `stored` is an array of copies of a whole
// warp's sums, and the address is that of the sum in copy number `copy`.
template <int kM, int kN, class F>
__device__ void ForEachSum(Sums<kM, kN>& sums, double* stored, int copy, F f) {
  constexpr int kSums = kM * kN * kSumsPerLane;
  stored += copy * kSums * kWarpSize + Lane();
#pragma unroll
  for (int s = 0; s < kSums; ++s) {
    f(sums[s / kSumsPerLane / kN][s / kSumsPerLane % kN][s % kSumsPerLane], stored + s * kWarpSize);
  }
}

// How many warps can put their sums into shared memory at once.
inline constexpr int kGatheredAtOnce = kWarpSize == 32 ? kWarps - 1 : 1;

// Adds the sums of a thread block's other warps to those of its first.
template <int kM, int kN>
__device__ void GatherTeam(double* shared, int warp, Sums<kM, kN>& sums) {
#pragma unroll 1
  for (int first = 1; first < kWarps; first += kGatheredAtOnce) {
    if (warp >= first && warp < first + kGatheredAtOnce)
      ForEachSum(sums, shared, warp - first, [](double sum, double* place) { *place = sum; });
    __syncthreads();
#pragma unroll 1
    for (int other = 0; warp == 0 && other < kGatheredAtOnce; ++other) {
      ForEachSum(sums, shared, other, [](double& sum, const double* place) { sum += *place; });
    }
    __syncthreads();
  }
}

// Stores this warp's sums as one part of a split sum. Returns true if it was the last part to be
// stored; the caller must then add all parts with AddUpParts. `piece` is the warp's number if the
// warps split the tile (Executor::kStaged), and else zero.
template <int kM, int kN>
__device__ bool StorePart(const Assignment& assignment, int piece, Sums<kM, kN>& sums) {
  const Item& item = assignment.item;
  ForEachSum(sums, assignment.partials, piece * item.parts + item.part,
             [](double sum, double* place) { *place = sum; });
  SyncWarp();
  const uint32_t last = item.parts - 1;
  const uint32_t before = Lane() == 0 ? Arrive(&(*assignment.arrivals)[piece], last) : 0;
  SyncWarp();
  return Shuffle(before, 0) == last;
}

// Replaces the sums by those of the parts first, first + stride, and so on.
template <int kM, int kN>
__device__ void AddUpParts(const Assignment& assignment, int piece, int first, int stride,
                           Sums<kM, kN>& sums) {
  const int parts = assignment.item.parts;
  ForEachSum(sums, assignment.partials, 0, [](double& sum, const double*) { sum = 0; });
#pragma unroll 1
  for (int part = first; part < parts;) {
#pragma unroll
    for (int i = 0; i < PartsPerTrip(kM, kN); ++i, part += stride) {
      ForEachSum(
          sums, assignment.partials, piece * parts + part,
          [&](double& sum, const double* place) { sum += part < parts ? LoadFresh(place) : 0; });
    }
  }
}

// Adds the sums to C, from C(i, j) on.
template <int kM, int kN>
__device__ void AddToC(const Item& item, int i, int j, const Sums<kM, kN>& sums) {
  const int m = item.m, n = item.n;
  const int row_stride = item.transposed ? n : 1, column_stride = item.transposed ? 1 : m;
  const double alpha = item.alpha;
#pragma unroll
  for (int s = 0; s < kSumsPerLane; ++s) {
    const int row = i + SumRow(s), column = j + SumColumn(s);
    double* first = item.c + (int64_t{row} * row_stride + int64_t{column} * column_stride);
#pragma unroll
    for (int y = 0; y < kN; ++y) {
#pragma unroll
      for (int x = 0; x < kM; ++x) {
        AddIf(x * kSpan < m - row && y * kSpan < n - column,
              first + (x * row_stride + y * column_stride) * kSpan, alpha * sums[x][y][s]);
      }
    }
  }
}

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_WRITE_BACK_H_
