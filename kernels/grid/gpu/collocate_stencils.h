// The collocate sweep under the stencil rule. The Gaussian is a product of three tables, one for
// each axis, and the length of a column is looked up in the stencil. No window is applied: these
// tasks have no masked border, and AddCopies ignores the points of a tile that lie beyond the grid.

#ifndef RANKMUX_KERNELS_GRID_GPU_COLLOCATE_STENCILS_H_
#define RANKMUX_KERNELS_GRID_GPU_COLLOCATE_STENCILS_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/grid/gpu/collocate_lines.h"

namespace rankmux::grid::gpu {

class StencilRule {
 public:
  // Up to this degree the coefficients are staged too, because a visit is too short to hide the
  // latency of loading them.
  static constexpr int kMaxStagedDegree = 2;
  static_assert(2 * kChunkDepth == 8 && kTileChunks <= 16);

  struct alignas(16) Staged {
    double gaussian_x[kTileEdge], gaussian_y[kTileEdge], gaussian_z[kTileDepth];
    union {
      double coefficients[NumCartesians(kMaxStagedDegree)];
      const double* polynomial;
    };
    int32_t rows[kTileEdge];  // The column (x, y) has entry rows[y] + folded_x[x] of the stencils.
    uint16_t folded_x[kTileEdge];
    Vec3 origin;
    int32_t corner;  // The z of the task's corner, counted from the tile's first plane.
    uint16_t chunks, degree;
  };

  __device__ __forceinline__ StencilRule(const Tables& tables, const Tile& tile)
      : metric_(tables.lattices[tile.level].metric), stencils_(tables.stencils) {}

  __device__ __forceinline__ void Stage(const LoadedVisit& visit, Staged& out) const {
    const Outline& outline = visit.footprint.outline;
    StagePolynomial(visit, out);
    out.origin = visit.origin;
    out.chunks = visit.chunks, out.degree = visit.degree;
    out.corner = -visit.offsets[2];
#pragma unroll
    for (int i = 0; i < kTileEdge; ++i) {
      out.folded_x[i] = std::min(Folded(visit.offsets[0] + i), outline.pitch - 1);
      out.rows[i] = outline.stencil +
                    std::min(Folded(visit.offsets[1] + i), outline.pitch - 1) * outline.pitch;
    }
    StageGaussians(visit, out);
  }

  // Adds the staged visits, which are sorted by degree, to `sums`. The stencil lookups of each
  // visit are issued while the one before it is added.
  template <int kMax>
  __device__ __forceinline__ void AddAll(const Staged* visit, const Staged* end,
                                         ColumnSums& sums) const {
    Reaches next = LookUpReaches(*visit);
    while (visit != end) {
      WithDegree<kMax>(next.degree, [&](auto degree) {
        do {
          const Reaches sight = next;
          const Staged& current = *visit++;
          next = LookUpReaches(visit != end ? *visit : current);
          Add(degree, current, sight, sums);
        } while (visit != end && next.degree == degree());
      });
    }
  }

 private:
  // What a lane looks up ahead for a visit: its degree, and how far each column reaches along z.
  struct Reaches {
    int degree;
    int reach[kColumns];
  };

  // A linear polynomial is re-expanded about the tile's origin, which turns its coordinates into
  // constants. At higher degrees that would lose digits.
  static __device__ __forceinline__ void StagePolynomial(const LoadedVisit& visit, Staged& out) {
    if (visit.degree > kMaxStagedDegree) {
      out.polynomial = visit.polynomial;
      return Prefetch(visit.polynomial);
    }
    double values[NumCartesians(kMaxStagedDegree)];
#pragma unroll
    for (int t = 0; t < NumCartesians(kMaxStagedDegree); ++t) {
      values[t] = LoadIf(t < NumCartesians(visit.degree), visit.polynomial, t);
    }
#pragma unroll
    for (int d = 0; d < 3; ++d) {
      if (visit.degree == 1) values[0] = std::fma(values[1 + d], visit.origin[d], values[0]);
    }
#pragma unroll
    for (int t = 0; t < NumCartesians(kMaxStagedDegree); ++t) out.coefficients[t] = values[t];
  }

  // Tabulates the Gaussian along each axis, by a recurrence from the middle of the tile where that
  // is safe and else directly. The recurrence would lose digits on a narrow Gaussian, which may
  // peak far above its value in the middle, and would underflow on a distant one.
  __device__ __forceinline__ void StageGaussians(const LoadedVisit& visit, Staged& out) const {
    constexpr Int3 kMiddle = {kTileEdge / 2, kTileEdge / 2, kTileDepth / 2};
    constexpr double kMaxRise = 100;
    Vec3 width, u;
    double exponent = 0, rise = 0;
#pragma unroll
    for (int d = 0; d < 3; ++d) {
      width[d] = visit.footprint.zetp * metric_[d][d];
      u[d] = visit.origin[d] + kMiddle[d];
      exponent = std::fma(width[d] * u[d], u[d], exponent);
      rise = rise + width[d] * (kMiddle[d] * kMiddle[d]);
    }
    if (rise < kMaxRise && exponent < kNegligibleExponent + kMaxRise) {
      Walk(1, width[0], u[0], visit.damping[0], out.gaussian_x);
      Walk(1, width[1], u[1], visit.damping[1], out.gaussian_y);
      Walk(std::exp(-exponent), width[2], u[2], visit.damping[2], out.gaussian_z);
    } else {
      Evaluate(width[0], visit.origin[0], out.gaussian_x);
      Evaluate(width[1], visit.origin[1], out.gaussian_y);
      Evaluate(width[2], visit.origin[2], out.gaussian_z);
    }
  }

  template <int kSize>
  static __device__ __forceinline__ void Walk(double middle, double width, double u, double damping,
                                              double (&out)[kSize]) {
    double up = middle, ratio_up = std::exp(-width * (1 + 2 * u));
    double down = middle, ratio_down = damping / ratio_up;
#pragma unroll
    for (int step = 0; step < kSize / 2; ++step) {
      out[kSize / 2 + step] = up;
      up *= ratio_up, ratio_up *= damping;
      down *= ratio_down, ratio_down *= damping;
      out[kSize / 2 - 1 - step] = down;
    }
  }

  template <int kSize>
  static __device__ __forceinline__ void Evaluate(double width, double first,
                                                  double (&out)[kSize]) {
#pragma unroll 1
    for (int i = 0; i < kSize; ++i) out[i] = std::exp(-width * (first + i) * (first + i));
  }

  __device__ __forceinline__ Reaches LookUpReaches(const Staged& visit) const {
    Reaches sight = {visit.degree};
    const int x = visit.folded_x[LaneX()];
#pragma unroll
    for (int c = 0; c < kColumns; ++c)
      sight.reach[c] = Load(stencils_ + (x + visit.rows[LaneY() + c]));
    return sight;
  }

  template <int kBound>
  static __device__ __forceinline__ void Add(Degree<kBound> degree, const Staged& visit,
                                             const Reaches& sight, ColumnSums& sums) {
    const auto at = [&](int axis, int index) {
      return kBound == 1 ? index : visit.origin[axis] + index;
    };
    uint32_t inside[kColumns];  // A bit for each point.
    double y[kColumns];
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const Range zs = Unfolded(sight.reach[c]) + visit.corner;
      inside[c] = BitRange(std::max(zs.first, 0), std::max(zs.last + 1, 0));
      y[c] = c == 0 ? at(1, LaneY()) : y[0] + c;
    }
    const auto coefficient = [&](int t) {
      return kBound <= kMaxStagedDegree ? visit.coefficients[t] : Load(visit.polynomial + t);
    };
    Lines<kBound> lines(degree, coefficient, at(0, LaneX()), y);
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const double gaussian = visit.gaussian_x[LaneX()] * visit.gaussian_y[LaneY() + c];
#pragma unroll
      for (int k = 0; k <= kBound; ++k) lines.of[c][k] *= gaussian;
    }
    const double first_z = visit.origin[2];
    const auto z = [&](int n) { return kBound == 1 ? n : first_z + n; };
    lines.ForEachChunk(visit.chunks, z, [&](int first, const ChunkValues& values) {
      double gaussian[kChunkDepth];
#pragma unroll
      for (int n = 0; n < kChunkDepth; ++n) gaussian[n] = visit.gaussian_z[first + n];
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        // One instruction turns the low seven bits of a byte into predicates, but not the top bit.
        // So the upper half of each byte is shifted down first.
        const uint32_t bits = first % 8 == 0 ? inside[c] : ShiftRight<kChunkDepth>(inside[c]);
#pragma unroll
        for (int n = 0; n < kChunkDepth; ++n) {
          FmaIf(bits & 1U << (first / 8 * 8 + n), values[c][n], gaussian[n], sums[c][first + n]);
        }
      }
    });
  }

  const Mat3& metric_;
  const int16_t* const stencils_;
};

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_COLLOCATE_STENCILS_H_
