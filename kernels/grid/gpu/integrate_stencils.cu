// The integrate sweep of stencils. A warp owns a task.
//
// With the weight w(n), the Gaussian times the n-th power along one axis, the moments take three
// sums:
//
//   line[x][y][k]     = sum over z of  grid[x][y][z]  wz(k)     in each lane, for its columns
//   strip[x][(j, k)]  = sum over y of  line[x][y][k]  wy(j)     on the tensor cores
//   moment[i][(j, k)] = sum over x of  strip[x][(j, k)]  wx(i)  likewise
//
// The lanes of a warp have a patch of kSpan x kDepth columns, so the `line` sums in their registers
// already form a tensor-core fragment. One pass over the grid serves all pairs (j, k) up to
// kPassDegree, and a higher degree takes several. Each warp keeps its tables in shared memory.
//
// A stencil is symmetric, so a lane walks four mirrored columns from their middle to both ends, and
// one comparison decides for eight points. Each point is one load, and the L1 cache's throughput
// bounds the sweep.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/degree.h"
#include "kernels/grid/gpu/warp_tasks.h"

namespace rankmux::grid::gpu {
namespace {

// A task is swept in cubes that span this many folded distances (see Folded) along each axis.
constexpr int kCubeEdge = Bricks::kHalo + 1;
static_assert(kCubeEdge % kSpan == 0 && 2 * kCubeEdge <= kWarpSize);

// A value for each of the two offsets that have the same folded distance: the lower, then the
// upper.
template <class T>
struct alignas(2 * sizeof(T)) Mirrored {
  T side[2];
};

// The tables for the sweep of one cube. They are in shared memory, to leave the registers to the
// grid values.
template <int kMax>
struct Cube {
  const double* bricks;
  const int16_t* stencil;
  Mirrored<uint32_t> planes;  // The positions of the cube's two planes nearest to the centre.
  int32_t first_z;

  // By axis (x or y) and distance. The sum of a column's two `positions` locates it in the bricks,
  // and the sum of its two `entries` locates its reach in the stencil.
  Mirrored<uint32_t> positions[2][kCubeEdge];
  int32_t entries[2][kCubeEdge];

  Mirrored<double> gaussians[2][kCubeEdge], coordinates[2][kCubeEdge];  // Along x and y.
  Mirrored<double> z_weights[kCubeEdge][kMax + 1];
  Mirrored<double> strip[kSpan][kSpan + 1];  // By (j, k) and x.
};

template <int kMax, int kPassDegree>
class StencilSweep {
 public:
  __device__ __forceinline__ StencilSweep(const DeviceCall& call, int degree, Cube<kMax>& cube)
      : call_(call), degree_(degree), cube_(cube) {}

  __device__ __forceinline__ void Run(const Footprint& footprint, double* moments) {
    const Box& box = footprint.box;
    if (box[0].empty()) {
      for (int t = Lane(); t < NumCartesians(degree_); t += kWarpSize) moments[t] = 0;
      return;
    }
    for (int x = 0; x < box[0].last; x += kCubeEdge) {
      for (int y = 0; y < box[1].last; y += kCubeEdge) {
        const int depth =
            StencilColumn(footprint.outline, call_.list->tables.stencils, -x, -y).last;
        for (int z = 0; z < depth; z += kCubeEdge) {
          Tabulate(footprint, {x, y, z});
          for (int first = 0; first < NumPlanar(degree_); first += kPassPairs) {
            Pass({first, std::min(first + kPassPairs, NumPlanar(degree_)) - 1},
                 /*overwrite=*/(x | y | z) == 0, moments);
          }
        }
      }
    }
  }

 private:
  // The pairs (j, k) are numbered by falling k, and then by j. So the pairs of a pass never have
  // more values of k than those of the first.
  static constexpr int kPassPairs = NumPlanar(kPassDegree);
  static constexpr int kPairFragments = DivideRoundingUp(kPassPairs, kSpan);
  static constexpr int kPowerFragments = DivideRoundingUp(kMax + 1, kSpan);

  // Fills cube_ for the cube whose least folded distances are `origin`.
  __device__ __forceinline__ void Tabulate(const Footprint& footprint, const Int3& origin) {
    const Lattice& lattice = call_.list->tables.lattices[footprint.level];
    const Bricks& bricks = call_.list->bricks[footprint.level];
    const Outline& outline = footprint.outline;
    const int distance = Lane() / 2, side = Lane() % 2;
    SyncWarp();
    if (Lane() == 0) {
      cube_.stencil = call_.list->tables.stencils + outline.stencil;
      cube_.bricks = call_.copies + bricks.first_point;
      cube_.first_z = origin[2];
    }
#pragma unroll
    for (int axis = 0; axis < 3 && distance < kCubeEdge; ++axis) {
      const Range offsets = Unfolded(origin[axis] + distance);
      const int offset = side == 0 ? offsets.first : offsets.last;
      const int index = WrapNearby(footprint.corner[axis] + offset, lattice.npts_global[axis]);
      const double u = offset - outline.centre[axis];
      double weight = std::exp(-footprint.zetp * lattice.metric[axis][axis] * u * u);
      const uint32_t position = bricks.Position(axis, index);
      if (axis < 2) {
        cube_.positions[axis][distance].side[side] = position;
        if (side == 0)
          cube_.entries[axis][distance] =
              std::min(Folded(offset), outline.pitch - 1) * (axis == 1 ? outline.pitch : 1);
        cube_.gaussians[axis][distance].side[side] = weight;
        cube_.coordinates[axis][distance].side[side] = u;
        continue;
      }
      if (distance == 0) cube_.planes.side[side] = position;
#pragma unroll 1
      for (int k = 0; k <= degree_; ++k, weight *= u)
        cube_.z_weights[distance][k].side[side] = weight;
    }
    SyncWarp();
  }

  // Wrap, but without a division where the index is within a period of the grid.
  static __device__ __forceinline__ int WrapNearby(int index, int period) {
    index += index < 0 ? period : index >= period ? -period : 0;
    return 0 <= index && index < period ? index : Wrap(index, period);
  }

  __device__ __forceinline__ Mirrored<double> Weights(int axis, int distance, int power) const {
    Mirrored<double> weights = cube_.gaussians[axis][distance];
    const Mirrored<double> u = cube_.coordinates[axis][distance];
#pragma unroll 1
    for (int n = 0; n < degree_; ++n) {
      for (int side = 0; side < 2; ++side)
        ScaleIf(n < power ? 1 : 0, weights.side[side], u.side[side]);
    }
    return weights;
  }

  struct Powers {
    int j, k;
  };
  __device__ __forceinline__ Powers PowersAt(int pair) const {
    const int row = PlanarDegree(pair);
    return {pair - NumPlanar(row - 1), degree_ - row};
  }

  // What the patches of a pass have in common.
  struct Pairs {
    int count, first_k;
    Powers mine[kPairFragments];  // The pair of this lane's row in each fragment.
  };
  using Strip = Sums<2, 1>;  // For the pairs of one fragment, by the side along x.

  // Adds this cube's contribution to the moments of the pairs in `range`, or stores it if
  // `overwrite`.
  __device__ __forceinline__ void Pass(Range range, bool overwrite, double* moments) {
    Pairs pairs = {range.size(), PowersAt(range.last).k};
#pragma unroll
    for (int p = 0; p < kPairFragments; ++p) {
      pairs.mine[p] = PowersAt(std::min(range.first + p * kSpan + FragmentRow(), range.last));
    }
    const int last_k = PowersAt(range.first).k - pairs.first_k;
    Sums<kPowerFragments, 1> sums[kPairFragments] = {};
#pragma unroll 1
    for (int x = 0; x < kCubeEdge; x += kSpan) {
      Strip strips[kPairFragments] = {};
      int y = 0;
      WithDegree<kPassDegree>(last_k, [&]<int kLast>(Degree<kLast>) {
#pragma unroll 1
        while (y < kCubeEdge &&
               AddPatch<kLast + 1>(x + FragmentRow(), y + FragmentColumn(), pairs, strips))
          y += kDepth;
      });
      if (y == 0) break;
#pragma unroll
      for (int p = 0; p < kPairFragments; ++p) {
        if (p * kSpan < range.size()) AddStrip(x, strips[p], sums[p]);
      }
    }
#pragma unroll
    for (int p = 0; p < kPairFragments; ++p)
      Store(sums[p], {range.first + p * kSpan, range.last}, overwrite, moments);
  }

  __device__ __forceinline__ void Store(const Sums<kPowerFragments, 1>& sums, Range pairs,
                                        bool overwrite, double* moments) const {
#pragma unroll
    for (int s = 0; s < kSumsPerLane; ++s) {
      if (SumColumn(s) >= pairs.size()) continue;
      const auto [j, k] = PowersAt(pairs.first + SumColumn(s));
#pragma unroll
      for (int f = 0; f < kPowerFragments; ++f) {
        const int i = f * kSpan + SumRow(s);
        if (i + j + k > degree_) continue;
        double& moment = moments[CartesianIndex(i, j, k)];
        moment = overwrite ? sums[f][0][s] : moment + sums[f][0][s];
      }
    }
  }

  // Adds one patch to `strips`. This lane has the four columns at folded distances x and y. Returns
  // false if the whole patch lies outside the stencil.
  template <int kCount>
  __device__ __forceinline__ bool AddPatch(int x, int y, const Pairs& pairs,
                                           Strip (&strips)[kPairFragments]) const {
    const int reach =
        Load(cube_.stencil + (cube_.entries[0][x] + cube_.entries[1][y])) - cube_.first_z;
    if (WarpMax(reach) < 0) return false;

    double lines[kCount][2][2] = {};  // By k, and the side along y and x.
    if (reach >= 0) SumColumns(x, y, std::min(reach, kCubeEdge - 1), pairs.first_k, lines);
    SyncWarp();
#pragma unroll
    for (int p = 0; p < kPairFragments; ++p) {
      if (p * kSpan >= pairs.count) break;
      const Powers mine = pairs.mine[p];
      const Mirrored<double> wy = Weights(1, y, mine.j);
#pragma unroll
      for (int n = 0; n < 2 * kCount; ++n) {
        const double weight[1] = {pairs.first_k + n / 2 == mine.k ? wy.side[n % 2] : 0};
        MultiplyAdd(lines[n / 2][n % 2], weight, strips[p]);
      }
    }
    return true;
  }

  template <int kCount>
  __device__ __forceinline__ void SumColumns(int x, int y, int reach, int first_k,
                                             double (&lines)[kCount][2][2]) const {
    const Mirrored<uint32_t> xs = cube_.positions[0][x], ys = cube_.positions[1][y];
    const Mirrored<uint32_t> zs = cube_.planes;
    const double* const bricks = cube_.bricks;
    const auto outwards = [](int n, int planes) {
      return (n < 4 ? -planes : planes) * Bricks::kPoints;
    };
#pragma unroll 1
    for (int z = 0;;) {
      const double* points[8];  // By the side along z, y and x.
#pragma unroll
      for (int n = 0; n < 8; ++n) {
        const uint32_t position =
            zs.side[n / 4] + outwards(n, z) + ys.side[n / 2 % 2] + xs.side[n % 2];
        points[n] = bricks + static_cast<int32_t>(position);
      }
#pragma unroll
      for (int step = 0; step < UnrolledPlanes(kCount); ++step) {
        double values[8];
#pragma unroll
        for (int n = 0; n < 8; ++n) values[n] = Load(points[n] + outwards(n, step));
#pragma unroll
        for (int k = 0; k < kCount; ++k) {
          const Mirrored<double> wz = cube_.z_weights[z][first_k + k];
#pragma unroll
          for (int n = 0; n < 8; ++n) {
            double& line = lines[k][n / 2 % 2][n % 2];
            line = std::fma(values[n], wz.side[n / 4], line);
          }
        }
        if (++z > reach) return;
      }
    }
  }

  // The sums of the first product pass through shared memory to become a factor of the second.
  __device__ __forceinline__ void AddStrip(int first_x, const Strip& strip,
                                           Sums<kPowerFragments, 1>& sums) {
#pragma unroll
    for (int s = 0; s < kSumsPerLane; ++s) {
      cube_.strip[SumColumn(s)][SumRow(s)] = {{strip[0][0][s], strip[1][0][s]}};
    }
    SyncWarp();
#pragma unroll
    for (int step = 0; step < kSpan; step += kDepth) {
      const int x = step + FragmentColumn();
      const Mirrored<double> values = cube_.strip[FragmentRow()][x];
      double wx[2][kPowerFragments];
#pragma unroll
      for (int f = 0; f < kPowerFragments; ++f) {
        const int i = f * kSpan + FragmentRow();
        const Mirrored<double> weights = Weights(0, first_x + x, i <= degree_ ? i : 0);
        wx[0][f] = weights.side[0], wx[1][f] = weights.side[1];
      }
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        const double value[1] = {values.side[side]};
        MultiplyAdd(wx[side], value, sums);
      }
    }
    SyncWarp();
  }

  const DeviceCall& call_;
  const int degree_;
  Cube<kMax>& cube_;
};

// The threads of a block: the tuned number, or fewer if their cubes and ForEachTask's arrays would
// not fit in shared memory.
template <int kMax, int kPassDegree>
constexpr int kThreads = std::min<int>(
    StencilThreads(kMax, kPassDegree),
    kMaxSharedBytes / (sizeof(Cube<kMax>) + OrderBytes(kStencilsPerWarp)) * kWarpSize);

template <int kMax, int kPassDegree>
using BlockMemory = std::array<Cube<kMax>, kThreads<kMax, kPassDegree> / kWarpSize>;

template <int kMax, int kPassDegree>
__global__ void RANKMUX_BOUNDS((kThreads<kMax, kPassDegree>), 1)
    SweepStencils(const RANKMUX_GRID_CONSTANT DeviceCalls calls, Portions portions) {
  const DeviceCall& call = calls[BlockY()];
  Cube<kMax>& cube = LargeSharedMemory<BlockMemory<kMax, kPassDegree>>()[Warp()];
  ForEachTask<kThreads<kMax, kPassDegree> / kWarpSize * kStencilsPerWarp>(
      call, portions, [&](const Footprint& footprint, int degree, double* moments) {
        StencilSweep<kMax, kPassDegree>(call, degree, cube).Run(footprint, moments);
      });
}

template <int kMax, int kPassDegree>
void LaunchSweep(Stream& stream, const Batch& batch, Band band, Range levels) {
  const int threads = kThreads<kMax, kPassDegree>;
  const Portions portions = PortionsOf(batch, band, levels, threads, kStencilsPerWarp);
  LaunchWith<BlockMemory<kMax, kPassDegree>>(stream, SweepStencils<kMax, kPassDegree>,
                                             BlocksFor(batch, portions), threads, batch.calls,
                                             portions);
}

}  // namespace

// Narrow passes leave registers for more warps, but must sweep a task of a higher degree twice or
// more, so they are used where such tasks are rare. Both widths give the same bits.
void LaunchIntegrateStencils(Stream& stream, const Batch& batch, Band band, Range levels) {
  const int usual_degree = batch.Max([](const ResidentList& list, const DeviceCall& call) {
    return list.usual_degree + call.extra_degree;
  });
  if (usual_degree <= kNarrowPass && batch.MaxDegree(band) <= kMaxLowDegree) {
    return LaunchSweep<kMaxLowDegree, kNarrowPass>(stream, batch, band, levels);
  }
  WithMaxDegree(batch.MaxDegree(band),
                [&](auto max) { LaunchSweep<max(), kWidePass>(stream, batch, band, levels); });
}

}  // namespace rankmux::grid::gpu
