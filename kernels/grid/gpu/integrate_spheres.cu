// The integrate sweep of spheres. A warp owns a task.
//
// The warp cuts the task into strips of kStripWidth values of x, and each strip into patches with
// two columns for each lane. A lane follows a GaussianWalk along each column. It keeps its x for a
// whole strip, so it gathers its moments in y and z in registers. At the end of a strip the sums of
// the lanes are combined in shared memory and multiplied by the powers of x.
//
// Each point is one load from the L1 or L2 cache, and their latency bounds the sweep.

#include <cmath>
#include <cstdint>

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/degree.h"
#include "kernels/grid/gpu/walks.h"
#include "kernels/grid/gpu/warp_tasks.h"

namespace rankmux::grid::gpu {
namespace {

constexpr int kColumns = 2;  // Of a lane.
constexpr int kPatchRows = kWarpSize / kStripWidth * kColumns;

// A larger task is swept in pieces of this many rows and planes, so that a 32-bit mask has a bit
// for each point of a column.
constexpr int kRows = 64;
constexpr int kPlanes = 32;
static_assert(kPlanes <= GaussianWalk::kMaxSteps && kRows % kPatchRows == 0);

// A row or a plane of the task.
struct alignas(8) Layer {
  int32_t position;  // Its term of an index into the level's grid. Negative outside the window.
  int32_t offset;
};

template <int kMax>
struct WarpMemory {
  Layer rows[kRows];
  Layer planes[kPlanes + kPlanesAtOnce];
  double strip[NumPlanar(kMax)][kStripWidth];  // Moments in y and z, by x.
  double x_weights[kMax + 1][kStripWidth];
};

template <int kMax>
class SphereSweep {
 public:
  __device__ __forceinline__ SphereSweep(const DeviceCall& call, const Footprint& footprint,
                                         int degree, double* moments, WarpMemory<kMax>& memory)
      : footprint_(footprint),
        lattice_(call.list->tables.lattices[footprint.level]),
        grid_(call.grids + lattice_.first_point),
        moments_(moments),
        degree_(degree),
        memory_(memory) {}

  __device__ __forceinline__ void Run() {
    const Box& box = footprint_.box;
    for (int t = Lane(); t < NumCartesians(degree_); t += kWarpSize) moments_[t] = 0;
    for (int z = 0; z < box[2].size(); z += kPlanes) {
      for (int y = 0; y < box[1].size(); y += kRows) {
        const int rows = std::min(box[1].size() - y, +kRows);
        Tabulate(y, rows, z, std::min(box[2].size() - z, +kPlanes));
        for (int x = box[0].first; x <= box[0].last; x += kStripWidth) {
          const Layer column = LayerAt(0, x + Lane() % kStripWidth);
          WithDegree<kMax>(degree_, [&](auto degree) { SweepStrip(degree, column, rows); });
          SpreadOverX(column.offset - outline_.centre[0]);
        }
      }
    }
  }

 private:
  template <int kBound>
  using Lines = double[kColumns][kBound + 1];  // The moments in z of a lane's columns.

  __device__ __forceinline__ Layer LayerAt(int axis, int offset) const {
    const Int3& n = lattice_.npts_local;
    const int index = Wrap(footprint_.corner[axis] + offset, lattice_.npts_global[axis]);
    const bool used =
        footprint_.box[axis].Contains(offset) && Window(footprint_, lattice_, axis).Contains(index);
    return {used ? index * (axis > 0 ? n[0] : 1) * (axis > 1 ? n[1] : 1) : -1, offset};
  }

  // Fills the tables of rows and planes for one piece. Both are padded to a whole step of the loops
  // that read them.
  __device__ __forceinline__ void Tabulate(int first_row, int rows, int first_plane, int planes) {
    uint32_t used = 0;
    for (int i = Lane(); i < planes + kPlanesAtOnce - 1; i += kWarpSize) {
      memory_.planes[i] = LayerAt(2, footprint_.box[2].first + first_plane + i);
      if (i < planes && memory_.planes[i].position >= 0) used |= 1u << i;
    }
    for (int i = Lane(); i < DivideRoundingUp(rows, kPatchRows) * kPatchRows; i += kWarpSize) {
      memory_.rows[i] = LayerAt(1, footprint_.box[1].first + first_row + i);
    }
    used_planes_ = WarpOr(used);
    SyncWarp();
  }

  // Leaves the strip's moments in y and z in shared memory.
  template <int kBound>
  __device__ __forceinline__ void SweepStrip(Degree<kBound> degree, const Layer& column,
                                             int num_rows) {
    // At high degrees the moments do not fit in registers, and every patch adds to shared memory.
    constexpr bool kInRegisters = Degree<kBound>::kExact;
    double plane[kInRegisters ? NumPlanar(kBound) : 1] = {};
    if constexpr (!kInRegisters) {
      for (int i = Lane(); i < NumPlanar(degree()) * kStripWidth; i += kWarpSize) {
        memory_.strip[i / kStripWidth][i % kStripWidth] = 0;
      }
      SyncWarp();
    }

    for (int first = 0; first < num_rows; first += kPatchRows) {
      const Layer* rows = &memory_.rows[first + Lane() / kStripWidth * kColumns];
      Lines<kBound> line = {};
      if (!SweepPatch<kBound>(column, rows, line)) continue;
      double weight[kColumns] = {1, 1};
      const double y[kColumns] = {rows[0].offset - outline_.centre[1],
                                  rows[1].offset - outline_.centre[1]};
#pragma unroll kInRegisters ? kBound + 1 : 1
      for (int j = 0; j <= degree(); ++j) {
#pragma unroll
        for (int k = 0; k <= kBound; ++k) {
          if (j + k > degree()) continue;
          double sum = kInRegisters ? plane[kInRegisters ? PlanarIndex(j, k) : 0] : 0;
#pragma unroll
          for (int c = 0; c < kColumns; ++c) sum = std::fma(line[c][k], weight[c], sum);
          if constexpr (kInRegisters) {
            plane[PlanarIndex(j, k)] = sum;
          } else {
            sum = SumOverRows(sum);
            if (Lane() < kStripWidth) memory_.strip[PlanarIndex(j, k)][Lane()] += sum;
          }
        }
#pragma unroll
        for (int c = 0; c < kColumns; ++c) weight[c] *= y[c];
      }
    }

    if constexpr (kInRegisters) {
#pragma unroll
      for (int i = 0; i < NumPlanar(kBound); ++i) {
        const double sum = SumOverRows(plane[i]);
        if (Lane() < kStripWidth) memory_.strip[i][Lane()] = sum;
      }
    }
  }

  // Sums the lane's columns. Returns false if the patch lies outside the task.
  template <int kBound>
  __device__ __forceinline__ bool SweepPatch(const Layer& column, const Layer* rows,
                                             Lines<kBound>& line) const {
    const int first_z = memory_.planes[0].offset;
    const Vec3& centre = outline_.centre;
    uint32_t inside[kColumns], any = 0;  // A bit for each plane.
    GaussianWalk walk[kColumns];
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const Range zs = SphereColumn(outline_, lattice_.metric, column.offset, rows[c].offset);
      inside[c] = (column.position | rows[c].position) >= 0 ? BitsOf(zs - first_z, kPlanes) : 0;
      any |= inside[c];
      if (inside[c] == 0) continue;
      walk[c] = {footprint_.zetp,
                 Parabola(lattice_.metric, column.offset - centre[0], rows[c].offset - centre[1]),
                 std::max(zs.first, first_z) - centre[2]};
    }
    any = WarpOr(any);
    if (any == 0) return false;

    const int skipped = __ffs(any) - 1;
    const Layer* planes = &memory_.planes[skipped];
    double z = planes->offset - centre[2];
    const double* columns[kColumns];
    uint32_t loaded[kColumns];
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      columns[c] = grid_ + column.position + rows[c].position;
      loaded[c] = (inside[c] & used_planes_) >> skipped;
      inside[c] >>= skipped;
    }
#pragma unroll 1
    for (any >>= skipped; any != 0; any >>= kPlanesAtOnce, planes += kPlanesAtOnce) {
      double value[kPlanesAtOnce][kColumns];
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
#pragma unroll
        for (int n = 0; n < kPlanesAtOnce; ++n) {
          value[n][c] = LoadIf((loaded[c] & 1u << n) != 0, columns[c], planes[n].position);
        }
      }
#pragma unroll
      for (int n = 0; n < kPlanesAtOnce; ++n, z += 1) {
#pragma unroll
        for (int c = 0; c < kColumns; ++c) value[n][c] *= walk[c].value;
        StepWhere(inside, n, damping_, walk);
        double power = 1;
#pragma unroll
        for (int k = 0; k <= kBound; ++k, power *= z) {
#pragma unroll
          for (int c = 0; c < kColumns; ++c) line[c][k] = std::fma(value[n][c], power, line[c][k]);
        }
      }
#pragma unroll
      for (int c = 0; c < kColumns; ++c) loaded[c] >>= kPlanesAtOnce, inside[c] >>= kPlanesAtOnce;
    }
    return true;
  }

  static __device__ __forceinline__ double SumOverRows(double value) {
#pragma unroll
    for (int mask = kStripWidth; mask < kWarpSize; mask *= 2) value += ShuffleXor(value, mask);
    return value;
  }

  // Multiplies the strip's moments in y and z by the powers of x, and adds them to the task's.
  __device__ __forceinline__ void SpreadOverX(double x) {
    if (Lane() < kStripWidth) {
      double weight = 1;
      for (int i = 0; i <= degree_; ++i, weight *= x) memory_.x_weights[i][Lane()] = weight;
    }
    SyncWarp();
    for (int t = Lane(); t < NumCartesians(degree_); t += kWarpSize) {
      const Int3 powers = PowersOf(t);
      const double* weights = memory_.x_weights[powers[0]];
      const double* sums = memory_.strip[PlanarIndex(powers[1], powers[2])];
      double sum = 0;
#pragma unroll
      for (int i = 0; i < kStripWidth; ++i) {
        const int column = (i + t) % kStripWidth;  // Staggered, against bank conflicts.
        sum = std::fma(weights[column], sums[column], sum);
      }
      moments_[t] += sum;
    }
    SyncWarp();
  }

  const Footprint& footprint_;
  const Outline outline_ = footprint_.outline;
  const Lattice& lattice_;
  const double* const grid_;
  double* const moments_;
  const int degree_;
  WarpMemory<kMax>& memory_;
  uint32_t used_planes_ = 0;
  const double damping_ = GaussianWalk::Damping(footprint_.zetp, lattice_.metric);
};

template <int kMax>
__global__ void RANKMUX_BOUNDS(SphereThreads(kMax), SphereBlocks(kMax))
    SweepSpheres(const RANKMUX_GRID_CONSTANT DeviceCalls calls, Portions portions) {
  __shared__ WarpMemory<kMax> memory[SphereThreads(kMax) / kWarpSize];

  const DeviceCall& call = calls[BlockY()];
  ForEachTask<SphereThreads(kMax) / kWarpSize * kSpheresPerWarp>(
      call, portions, [&](const Footprint& footprint, int degree, double* moments) {
        SphereSweep<kMax>(call, footprint, degree, moments, memory[Warp()]).Run();
      });
}

}  // namespace

void LaunchIntegrateSpheres(Stream& stream, const Batch& batch, Band band, Range levels) {
  WithMaxDegree(batch.MaxDegree(band), [&](auto max) {
    const int threads = SphereThreads(max());
    const Portions portions = PortionsOf(batch, band, levels, threads, kSpheresPerWarp);
    Launch(stream, SweepSpheres<max()>, BlocksFor(batch, portions), threads, batch.calls, portions);
  });
}

}  // namespace rankmux::grid::gpu
