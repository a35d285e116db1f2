// What both rules of the collocate sweep share: a lane's columns, and a polynomial along them.

#ifndef RANKMUX_KERNELS_GRID_GPU_COLLOCATE_LINES_H_
#define RANKMUX_KERNELS_GRID_GPU_COLLOCATE_LINES_H_

#include <cmath>

#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/degree.h"
#include "kernels/grid/gpu/resident_list.h"

namespace rankmux::grid::gpu {

using namespace rankmux::gpu;

inline constexpr int kTileColumns = kTileEdge * kTileEdge;
// The columns of a lane, neighbours along y.
inline constexpr int kColumns = kTileColumns / kWarpSize;

using ColumnSums = double[kColumns][kTileDepth];
using ChunkValues = double[kColumns][kChunkDepth];

__device__ __forceinline__ int LaneX() { return Lane() % kTileEdge; }
__device__ __forceinline__ int LaneY() { return Lane() / kTileEdge * kColumns; }

// A visit with the data of its task, as loaded by the lane that stages it.
struct LoadedVisit {
  Footprint footprint;
  Vec3 damping;
  const double* polynomial;
  int degree;
  int chunks;
  Int3 offsets;  // The tile's origin, as offsets from the task's corner.
  Vec3 origin;   // The tile's origin, in grid steps from the task's centre.
};

// A task's polynomial as one in z for each of this lane's columns, by Horner's rule in x and y.
template <int kBound>
struct Lines {
  double of[kColumns][kBound + 1] = {};  // By the power of z.

  template <class Coefficients>
  __device__ __forceinline__ Lines(Degree<kBound> degree, Coefficients coefficient, double x,
                                   const double (&y)[kColumns]) {
    const auto add = [&](int j, int k, double sum) {
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        of[c][k] = j + k == degree() ? sum : std::fma(of[c][k], y[c], sum);
      }
    };
#pragma unroll
    for (int k = 0; k <= kBound; ++k) {
      if constexpr (Degree<kBound>::kExact) {
        // The compiler unrolls such nests only if each loop has a constant length.
#pragma unroll
        for (int j = kBound; j >= 0; --j) {
          if (j + k > kBound) continue;
          double sum = coefficient(CartesianIndex(kBound - j - k, j, k));
#pragma unroll
          for (int i = kBound - 1; i >= 0; --i) {
            if (i + j + k < kBound) sum = std::fma(sum, x, coefficient(CartesianIndex(i, j, k)));
          }
          add(j, k, sum);
        }
      } else {
        const int top = NumCartesians(degree() - 1), below = NumPlanar(degree() - 1);
#pragma unroll 1
        for (int j = degree() - k; j >= 0; --j) {
          int index = top + PlanarIndex(j, k);
          double sum = coefficient(index);
#pragma unroll 2
          for (int l = degree(), step = below; l > j + k; step -= l--) {
            sum = std::fma(sum, x, coefficient(index -= step));
          }
          add(j, k, sum);
        }
      }
    }
  }

  // Calls f(first plane, values of the polynomial) for each chunk whose bit is set in `chunks`.
  // z(n) gives the coordinate of the tile's plane n.
  template <class Z, class F>
  __device__ __forceinline__ void ForEachChunk(uint32_t chunks, Z z, F f) const {
#pragma unroll
    for (int first = 0; first < kTileDepth; first += kChunkDepth) {
      if ((chunks & 1U << first / kChunkDepth) == 0) continue;
      ChunkValues values;
#pragma unroll
      for (int n = 0; n < kChunkDepth; ++n) {
#pragma unroll
        for (int c = 0; c < kColumns; ++c) {
          values[c][n] = of[c][kBound];
#pragma unroll
          for (int k = kBound - 1; k >= 0; --k)
            values[c][n] = std::fma(values[c][n], z(first + n), of[c][k]);
        }
      }
      f(first, values);
    }
  }
};

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_COLLOCATE_LINES_H_
