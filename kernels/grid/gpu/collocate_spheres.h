// The collocate sweep under the sphere rule. In a skewed cell the Gaussian does not factorise, so
// it follows a recurrence along each column.

#ifndef RANKMUX_KERNELS_GRID_GPU_COLLOCATE_SPHERES_H_
#define RANKMUX_KERNELS_GRID_GPU_COLLOCATE_SPHERES_H_

#include <cstdint>

#include "kernels/grid/gpu/collocate_lines.h"
#include "kernels/grid/gpu/walks.h"

namespace rankmux::grid::gpu {

class SphereRule {
 public:
  struct alignas(16) Staged {
    Outline outline;
    Vec3 origin;
    double zetp, damping;
    const double* polynomial;
    Int3 offsets;
    uint8_t degree, chunks;
    uint8_t window_x, window_y;  // A bit for each index of the tile that the task may touch.
    int8_t first_z, last_z;
  };

  __device__ __forceinline__ SphereRule(const Tables& tables, const Tile& tile)
      : lattice_(tables.lattices[tile.level]), tile_(tile) {}

  __device__ __forceinline__ void Stage(const LoadedVisit& visit, Staged& out) const {
    const Footprint& footprint = visit.footprint;
    const auto window = [&](int axis) {
      return Window(footprint, lattice_, axis) - tile_.origin[axis];
    };
    const Range zs = window(2) & Range{0, kTileDepth - 1};
    out.outline = footprint.outline;
    out.origin = visit.origin;
    out.zetp = footprint.zetp;
    out.damping = visit.damping[2];
    out.polynomial = visit.polynomial;
    out.offsets = visit.offsets;
    out.degree = visit.degree, out.chunks = visit.chunks;
    out.window_x = BitsOf(window(0), kTileEdge), out.window_y = BitsOf(window(1), kTileEdge);
    out.first_z = zs.first, out.last_z = zs.last;
  }

  template <int kMax>
  __device__ __forceinline__ void AddAll(const Staged* visit, const Staged* end,
                                         ColumnSums& sums) const {
    for (; visit != end; ++visit) {
      // The lanes fetch the polynomial's lines of the cache while they find their columns.
      Prefetch(visit->polynomial + std::min(4 * Lane(), NumCartesians(visit->degree) - 1));
      Columns columns = Find(*visit);
      WithDegree<kMax>(visit->degree, [&](auto degree) { Add(degree, *visit, columns, sums); });
    }
  }

 private:
  // What a lane knows of its columns for one visit, whatever the degree.
  struct Columns {
    double x, y[kColumns];
    uint32_t inside[kColumns];  // A bit for each point.
    GaussianWalk walks[kColumns];
  };

  __device__ __forceinline__ Columns Find(const Staged& visit) const {
    const Mat3 metric = lattice_.metric;
    const Int3& offsets = visit.offsets;
    Columns columns = {visit.origin[0] + LaneX()};
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const int row = LaneY() + c;
      const Range zs =
          (SphereColumn(visit.outline, metric, offsets[0] + LaneX(), offsets[1] + row) -
           offsets[2]) &
          Range{visit.first_z, visit.last_z};
      columns.y[c] = visit.origin[1] + row;
      if ((visit.window_x >> LaneX() & visit.window_y >> row & 1) == 0 || zs.empty()) continue;
      columns.inside[c] = BitRange(zs.first, zs.last + 1);
      columns.walks[c] = {visit.zetp, Parabola(metric, columns.x, columns.y[c]),
                          visit.origin[2] + zs.first};
    }
    return columns;
  }

  template <int kBound>
  static __device__ __forceinline__ void Add(Degree<kBound> degree, const Staged& visit,
                                             Columns& columns, ColumnSums& sums) {
    const double* polynomial = visit.polynomial;
    const double damping = visit.damping, first_z = visit.origin[2];
    const Lines<kBound> lines(
        degree, [&](int t) { return Load(polynomial + t); }, columns.x, columns.y);
    const auto z = [&](int n) { return first_z + n; };
    lines.ForEachChunk(visit.chunks, z, [&](int first, const ChunkValues& values) {
#pragma unroll
      for (int n = first; n < first + kChunkDepth; ++n) {
#pragma unroll
        for (int c = 0; c < kColumns; ++c) {
          FmaIf(columns.inside[c] & 1U << n, values[c][n - first], columns.walks[c].value,
                sums[c][n]);
        }
        StepWhere(columns.inside, n, damping, columns.walks);
      }
    });
  }

  const Lattice& lattice_;
  const Tile& tile_;
};

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_COLLOCATE_SPHERES_H_
