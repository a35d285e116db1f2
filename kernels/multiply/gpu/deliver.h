// Takes a warp's sums from its registers to C.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_DELIVER_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_DELIVER_H_

#include <algorithm>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {

// An item at work, in shared memory.
struct Assignment {
  Item item;
  double alpha;
  uint32_t* arrivals;  // Of the parts of this warp's sums.
};

// Each part of a split sum is stored, and the warp that ends last adds them all up in their order.
__device__ inline void GatherParts(const Assignment& assignment, int i, int j, int rows,
                                   int columns) {
  const Item& item = assignment.item;
  __threadfence();
  SyncWarp();
  const uint32_t last = item.parts - 1;
  if (Shuffle(Lane() == 0 ? atomicInc(assignment.arrivals, last) : 0, 0) != last) return;
  __threadfence();
  rows = std::min(rows, item.m - i);
  columns = std::min(columns, item.n - j);
  for (int element = Lane(); element < rows * columns; element += kWarpSize) {
    const int row = i + element % rows, column = j + element / rows;
    const int offset = item.transposed ? row * item.n + column : column * item.m + row;
    double sum = 0;
#pragma unroll 8
    for (int part = 0; part < item.parts; ++part) {
      sum += LoadFresh(&item.partials[part * item.m * item.n + offset]);
    }
    AddTo(&item.c[offset], assignment.alpha * sum);
  }
}

// The corner of the sums is C(i, j).
template <int kM, int kN>
__device__ void Deliver(const Assignment& assignment, int i, int j, const Sums<kM, kN>& sums) {
  const Item& item = assignment.item;
  const int m = item.m, n = item.n;
  if (i >= m || j >= n) return;
  const int64_t row_stride = item.transposed ? n : 1, column_stride = item.transposed ? 1 : m;
  const auto for_each = [&](double* block, auto put) {
#pragma unroll
    for (int s = 0; s < kSumsPerLane; ++s) {
      const int row = i + SumRow(s), column = j + SumColumn(s);
      const int64_t corner = row * row_stride + column * column_stride;
#pragma unroll
      for (int y = 0; y < kN; ++y) {
#pragma unroll
        for (int x = 0; x < kM; ++x) {
          if (row + x * kSpan >= m || column + y * kSpan >= n) continue;
          put(block + (corner + kSpan * (x * row_stride + y * column_stride)), sums[x][y][s]);
        }
      }
    }
  };
  if (item.parts == 1) {
    const double alpha = assignment.alpha;
    return for_each(item.c, [&](double* c, double sum) { AddTo(c, alpha * sum); });
  }
  for_each(item.partials + item.part * m * n, [](double* partial, double sum) { *partial = sum; });
  GatherParts(assignment, i, j, kM * kSpan, kN * kSpan);
}

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_DELIVER_H_
