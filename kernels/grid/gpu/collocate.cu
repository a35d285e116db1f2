// The collocate sweep. A warp owns a private copy of one tile, in registers: each lane has whole
// columns along z. It walks a share of the tasks that visit the tile, and writes the copy once. A
// second kernel adds the copies of each tile in a fixed order. There are no atomics.
//
// The warp takes as many visits at a time as it has lanes. First each lane stages one of them in
// shared memory, with its three one-dimensional Gaussians. Then all lanes work through them
// together: a lane narrows the polynomial to its column, and pays degree + 1 multiply-adds for each
// point. In a skewed cell the Gaussian does not factorise, and follows a recurrence along the
// column instead.
//
// The sweep is bound by the instructions spent on each visit, and by the few warps that its
// registers leave room for. On an H100 the FP64 pipe is a third busy.

#include <cmath>
#include <cstdint>

#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/degree.h"

namespace rankmux::grid::gpu {
namespace {

using namespace rankmux::gpu;

constexpr int kTileColumns = kTileEdge * kTileEdge;
constexpr int kColumns = kTileColumns / kWarpSize;  // Of a lane. They share their x.
constexpr int kRowStep = kWarpSize / kTileEdge;     // From one of them to the next.

using Sums = double[kColumns][kTileDepth];

struct Factorised {
  double x[kTileEdge], y[kTileEdge], z[kTileDepth];
};

struct Skewed {
  double zetp, damping;
};

template <bool kSkewed>
struct alignas(16) Staged {
  std::conditional_t<kSkewed, Skewed, Factorised> gaussian;
  Vec3 origin;  // Of the tile, from the task's centre.
  const double* polynomial;
  int16_t x, y, z;  // The same as offsets.
  uint8_t degree, chunks;
  Outline outline;
  uint8_t window_x, window_y;  // A bit for each index of the tile that the task may touch.
  int8_t first_z, last_z;
};

// Points outside a shape get a muted value rather than zero. Their sums stay below this.
constexpr double kMuted = 1e-300;

// out[i] = exp(-exponent (origin + i)^2). The recurrence starts at the point nearest to the centre
// and runs outwards, so that its errors fall on small values and nothing can overflow.
template <int kSize>
__device__ __forceinline__ void Tabulate(double exponent, double origin, double (&out)[kSize]) {
  const int nearest = std::clamp(static_cast<int>(0.5 - origin), 0, kSize - 1);
  const double u = origin + nearest;
  const double damping = std::exp(-2 * exponent);
  double up = std::exp(-exponent * u * u), down = up;
  double ratio_up = std::exp(-exponent * (1 + 2 * u));
  double ratio_down = std::exp(-exponent * (1 - 2 * u));
  out[nearest] = up;
#pragma unroll
  for (int step = 1; step < kSize; ++step) {
    up *= ratio_up;
    down *= ratio_down;
    ratio_up *= damping;
    ratio_down *= damping;
    if (nearest + step < kSize) out[nearest + step] = up;
    if (nearest - step >= 0) out[nearest - step] = down;
  }
}

template <bool kSkewed>
__device__ __forceinline__ void Stage(const Job& job, const Lattice& lattice, const Tile& tile,
                                      Visit visit, Staged<kSkewed>& out) {
  const PlacedTask task = job.list->placed[visit.task];
  const Footprint& footprint = task.footprint;
  const Vec3& centre = footprint.outline.centre;
  const int x = visit.x, y = visit.y, z = visit.z;
  const Vec3 origin = {x - centre[0], y - centre[1], z - centre[2]};
  const Range zs = (Window(footprint, lattice, 2) - tile.origin[2]) & Range{0, kTileDepth - 1};
  out.origin = origin;
  out.polynomial =
      job.arrays.gridded + job.list->by_shape.FirstCoefficient(task.slot, job.extra_degree);
  out.x = x, out.y = y, out.z = z;
  out.degree = footprint.degree + job.extra_degree;
  out.chunks = visit.chunks;
  out.outline = footprint.outline;
  out.window_x = BitsOf(Window(footprint, lattice, 0) - tile.origin[0], kTileEdge);
  out.window_y = BitsOf(Window(footprint, lattice, 1) - tile.origin[1], kTileEdge);
  out.first_z = zs.first, out.last_z = zs.last;
  Prefetch(out.polynomial);
  if constexpr (kSkewed) {
    out.gaussian = {footprint.zetp, GaussianWalk::Damping(footprint.zetp, lattice.metric)};
  } else {
    Tabulate(footprint.zetp * lattice.metric[0][0], origin[0], out.gaussian.x);
    Tabulate(footprint.zetp * lattice.metric[1][1], origin[1], out.gaussian.y);
    Tabulate(footprint.zetp * lattice.metric[2][2], origin[2], out.gaussian.z);
  }
}

// What a lane knows of its columns for one visit, whatever the degree.
template <bool kSkewed>
struct Columns {
  double x, y[kColumns];
  uint32_t inside[kColumns];  // A bit for each point.
  GaussianWalk walk[kColumns];

  __device__ __forceinline__ Columns(const Staged<kSkewed>& visit, const Mat3& metric,
                                     const int16_t* stencils, int lane_x, int lane_y) {
    x = visit.origin[0] + lane_x;
    y[0] = visit.origin[1] + lane_y;
#pragma unroll
    for (int c = 1; c < kColumns; ++c) y[c] = y[0] + c * kRowStep;

    // A stencil always fits the window, but for points beyond the grid, which are never written.
    if (!kSkewed && !visit.outline.is_sphere()) {
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        const Range zs = StencilColumn(visit.outline, stencils, visit.x + lane_x,
                                       visit.y + lane_y + c * kRowStep);
        inside[c] = BitsOf(zs - visit.z, kTileDepth);
      }
      return;
    }
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const int row = lane_y + c * kRowStep;
      const Range zs =
          (SphereColumn(visit.outline, metric, visit.x + lane_x, visit.y + row) - visit.z) &
          Range{visit.first_z, visit.last_z};
      const bool in_window = (visit.window_x >> lane_x & visit.window_y >> row & 1) != 0;
      inside[c] = in_window ? BitsOf(zs, kTileDepth) : 0;
      if constexpr (kSkewed) {
        if (zs.empty()) continue;
        walk[c] = {visit.gaussian.zetp, Parabola(metric, x, y[c]), visit.origin[2] + zs.first};
      }
    }
  }
};

// line[c][k] = the coefficient of z^k along column c, by Horner's rule in x and then in y.
template <int kBound>
__device__ __forceinline__ void Narrow(Degree<kBound> degree, const double* polynomial, double x,
                                       const double (&y)[kColumns],
                                       double (&line)[kColumns][kBound + 1]) {
#pragma unroll
  for (int k = 0; k <= kBound; ++k) {
#pragma unroll
    for (int c = 0; c < kColumns; ++c) line[c][k] = 0;
#pragma unroll(Degree<kBound>::kExact ? kBound + 1 : 1)
    for (int j = degree() - k; j >= 0; --j) {
      double sum = Load(polynomial + CartesianIndex(degree() - k - j, j, k));
#pragma unroll(Degree<kBound>::kExact ? kBound + 1 : 1)
      for (int i = degree() - k - j - 1; i >= 0; --i) {
        sum = std::fma(sum, x, Load(polynomial + CartesianIndex(i, j, k)));
      }
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        line[c][k] = j == degree() - k ? sum : std::fma(line[c][k], y[c], sum);
      }
    }
  }
}

template <bool kSkewed, int kBound>
__device__ __forceinline__ void Add(Degree<kBound> degree, const Staged<kSkewed>& visit,
                                    Columns<kSkewed>& columns, int lane_x, int lane_y, Sums& sums) {
  double line[kColumns][kBound + 1];
  Narrow(degree, visit.polynomial, columns.x, columns.y, line);
  if constexpr (!kSkewed) {
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const double gaussian = visit.gaussian.x[lane_x] * visit.gaussian.y[lane_y + c * kRowStep];
#pragma unroll
      for (int k = 0; k <= kBound; ++k) line[c][k] *= gaussian;
    }
  }

  const int chunks = visit.chunks;
  const double origin = visit.origin[2];
#pragma unroll
  for (int chunk = 0; chunk < kTileChunks; ++chunk) {
    if ((chunks >> chunk & 1) == 0) continue;
#pragma unroll
    for (int n = chunk * kChunkDepth; n < (chunk + 1) * kChunkDepth; ++n) {
      const double z = n > 0 ? origin + n : origin;
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        double value = line[c][kBound];
#pragma unroll
        for (int k = kBound - 1; k >= 0; --k) value = std::fma(value, z, line[c][k]);
        value = MuteUnless(columns.inside[c], n, value);
        if constexpr (kSkewed) {
          sums[c][n] = std::fma(value, columns.walk[c].value, sums[c][n]);
          if ((columns.inside[c] & 1u << n) != 0) columns.walk[c].Step(visit.gaussian.damping);
        } else {
          sums[c][n] = std::fma(value, visit.gaussian.z[n], sums[c][n]);
        }
      }
    }
  }
}

template <bool kSkewed, int kMax>
__global__ void __launch_bounds__(kWarpSize, CollocateBlocks(kMax))
    SweepShares(const RANKMUX_GRID_CONSTANT Jobs jobs, Range levels) {
  __shared__ Staged<kSkewed> staged[kWarpSize];

  const Job& job = jobs[BlockY()];
  const ResidentList& list = *job.list;
  const Range range = list.level_shares.Of(levels);
  if (BlockX() >= range.size()) return;
  const Share share = list.shares[range.first + BlockX()];
  const Tile& tile = list.tiles[share.tile];
  const Lattice& lattice = list.tables.lattices[tile.level];
  const int16_t* stencils = list.tables.stencils;
  const int lane_x = Lane() % kTileEdge, lane_y = Lane() / kTileEdge;

  Sums sums = {};
  for (int first = 0; first < share.num_visits; first += kWarpSize) {
    const int count = std::min(+kWarpSize, share.num_visits - first);
    if (Lane() < count) {
      Stage(job, lattice, tile, list.visits[share.first_visit + first + Lane()], staged[Lane()]);
    }
    SyncWarp();
    for (int i = 0; i < count; ++i) {
      const Staged<kSkewed>& visit = staged[i];
      Columns<kSkewed> columns(visit, lattice.metric, stencils, lane_x, lane_y);
      WithDegree<kMax>(visit.degree,
                       [&](auto degree) { Add(degree, visit, columns, lane_x, lane_y, sums); });
    }
    SyncWarp();
  }

  double* copy = job.partial_sums + int64_t{share.copy} * kTilePoints;
#pragma unroll
  for (int c = 0; c < kColumns; ++c) {
#pragma unroll
    for (int n = 0; n < kTileDepth; ++n)
      copy[n * kTileColumns + c * kWarpSize + Lane()] = sums[c][n];
  }
}

template <bool kSkewed, int kMax>
struct Sweep {
  static auto Get() { return SweepShares<kSkewed, kMax>; }
};

// A block for each chunk of a tile, and a thread for each point.
__global__ void AddCopies(const RANKMUX_GRID_CONSTANT Jobs jobs, Range levels) {
  const Job& job = jobs[BlockY()];
  const Range range = job.list->level_tiles.Of(levels);
  if (BlockX() / kTileChunks >= range.size()) return;
  const Tile tile = job.list->tiles[range.first + BlockX() / kTileChunks];
  const Lattice& lattice = job.list->tables.lattices[tile.level];
  const int point = BlockX() % kTileChunks * kChunkDepth * kTileColumns + Thread();
  const int x = tile.origin[0] + point % kTileEdge;
  const int y = tile.origin[1] + point / kTileEdge % kTileEdge;
  const int z = tile.origin[2] + point / kTileColumns;
  const Int3 &local = lattice.npts_local, &global = lattice.npts_global;
  if (x >= local[0] || y >= local[1] || z >= local[2]) return;

  double sum = 0;
  if (x < global[0] && y < global[1] && z < global[2]) {
    const double* copies = job.partial_sums + int64_t{tile.first_share} * kTilePoints + point;
#pragma unroll 8
    for (int64_t s = 0; s < tile.num_shares; ++s) sum += Load(copies + s * kTilePoints);
  }
  job.grids[lattice.first_point + (int64_t{z} * local[1] + y) * local[0] + x] =
      std::abs(sum) < kMuted ? 0 : sum;
}

}  // namespace

void LaunchCollocate(Stream& stream, const Batch& batch, Range levels) {
  const auto shares = [&](const ResidentList& list) { return list.level_shares.Of(levels).size(); };
  const auto chunks = [&](const ResidentList& list) {
    return list.level_tiles.Of(levels).size() * kTileChunks;
  };
  Launch(stream, SweepFor<Sweep>(batch.skewed(), batch.max_degree), batch.Cover(shares), kWarpSize,
         batch.jobs, levels);
  Launch(stream, AddCopies, batch.Cover(chunks), kChunkDepth * kTileColumns, batch.jobs, levels);
}

}  // namespace rankmux::grid::gpu
