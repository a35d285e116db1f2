// The integrate sweep. The outputs are the moments of tasks, so a warp owns a task and only reads
// the grid: there are no atomics and no partial sums in memory.
//
// The warp covers the task with patches of columns, a few for each lane, and sums along z only as
// far as some column of the patch reaches. Patches of one strip share their x, so a lane gathers
// its moments in y and z in registers. At the end of a strip the lanes' sums meet in shared memory
// and are spread over the powers of x.
//
// The sweep is bound by loads from the L1 and L2 caches, one for each point, which makes higher
// degrees cheap. Tasks are sorted by place, so that the warps of a block read the same values.

#include <cmath>
#include <cstdint>

#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/degree.h"

namespace rankmux::grid::gpu {
namespace {

using namespace rankmux::gpu;

constexpr int kLaneRows = kWarpSize / kStripWidth;
constexpr int kPatchRows = kLaneRows * kColumnsPerLane;

// A larger task is swept in pieces, so that the points of a column are the bits of one word.
constexpr int kPiece = 32;
constexpr int kRows = 64;
static_assert(kPiece <= GaussianWalk::kMaxSteps && kRows % kPatchRows == 0);

constexpr int ThreadsFor(int max_degree) {
  return max_degree <= kMaxUnrolledDegree ? kIntegrateThreads : 2 * kWarpSize;
}

// A row or a plane of the task.
struct alignas(16) Layer {
  double gaussian;
  int32_t offset;  // Into the level's grid, or negative outside the task's window.
};

template <int kMax>
struct WarpMemory {
  Layer rows[kRows];
  Layer planes[kPiece + kPlanesAtOnce];
  double strip[NumPlanar(kMax)][kStripWidth];  // Moments in y and z, by x.
  double x_weights[kMax + 1][kStripWidth];
};

template <bool kSkewed, int kMax>
class TaskSweep {
 public:
  __device__ __forceinline__ TaskSweep(const Job& job, const PlacedTask& task,
                                       WarpMemory<kMax>& memory)
      : footprint_(task.footprint),
        lattice_(job.list->tables.lattices[footprint_.level]),
        stencils_(job.list->tables.stencils),
        grid_(job.grids + lattice_.first_point),
        moments_(job.arrays.gridded +
                 job.list->by_shape.FirstCoefficient(task.slot, job.extra_degree)),
        degree_(footprint_.degree + job.extra_degree),
        memory_(memory) {}

  __device__ __forceinline__ void Run() {
    const Box& box = footprint_.box;
    for (int t = Lane(); t < NumCartesians(degree_); t += kWarpSize) moments_[t] = 0;
    for (int z = box[2].first; z <= box[2].last; z += kPiece) {
      for (int y = box[1].first; y <= box[1].last; y += kRows) {
        const Range zs = box[2] & Range{z, z + kPiece - 1}, ys = box[1] & Range{y, y + kRows - 1};
        Tabulate(ys, zs);
        for (int x = box[0].first; x <= box[0].last; x += kStripWidth) {
          const int my_x = x + Lane() % kStripWidth;
          const Layer column = LayerAt(0, my_x, box[0]);
          WithDegree<kMax>(degree_,
                           [&](auto degree) { SweepStrip(degree, my_x, column.offset, ys, z); });
          SpreadOverX(my_x - outline_.centre[0], column.gaussian);
        }
      }
    }
  }

 private:
  __device__ __forceinline__ Layer LayerAt(int axis, int offset, Range offsets) const {
    const Int3& n = lattice_.npts_local;
    const int index = Wrap(footprint_.corner[axis] + offset, lattice_.npts_global[axis]);
    const bool used =
        offsets.Contains(offset) && Window(footprint_, lattice_, axis).Contains(index);
    const double u = offset - outline_.centre[axis];
    return {kSkewed ? 1 : std::exp(-footprint_.zetp * lattice_.metric[axis][axis] * u * u),
            used ? index * (axis > 0 ? n[0] : 1) * (axis > 1 ? n[1] : 1) : -1};
  }

  // Both tables run on to the end of a step of their loops, with layers that are not used.
  __device__ __forceinline__ void Tabulate(Range ys, Range zs) {
    uint32_t used = 0;
    for (int i = Lane(); i < zs.size() + kPlanesAtOnce - 1; i += kWarpSize) {
      memory_.planes[i] = LayerAt(2, zs.first + i, zs);
      if (memory_.planes[i].offset >= 0) used |= 1u << i;
    }
    for (int i = Lane(); i < DivideRoundingUp(ys.size(), kPatchRows) * kPatchRows; i += kWarpSize) {
      memory_.rows[i] = LayerAt(1, ys.first + i, ys);
    }
    used_planes_ = WarpOr(used);
    SyncWarp();
  }

  // Leaves the strip's moments in y and z in shared memory.
  template <int kBound>
  __device__ __forceinline__ void SweepStrip(Degree<kBound> degree, int x, int x_offset, Range ys,
                                             int first_z) {
    // At high degrees they do not fit in registers, and every patch adds to shared memory.
    constexpr bool kInRegisters = Degree<kBound>::kExact;
    double plane[kInRegisters ? NumPlanar(kBound) : 1] = {};
    if constexpr (!kInRegisters) {
      for (int i = Lane(); i < NumPlanar(degree()) * kStripWidth; i += kWarpSize) {
        memory_.strip[i / kStripWidth][i % kStripWidth] = 0;
      }
      SyncWarp();
    }

    for (int first_y = ys.first; first_y <= ys.last; first_y += kPatchRows) {
      double line[kColumnsPerLane][kBound + 1] = {};
      double y[kColumnsPerLane], weight[kColumnsPerLane];
      if (!SweepPatch<kBound>(x, x_offset, first_y, &memory_.rows[first_y - ys.first], first_z, y,
                              weight, line))
        continue;
#pragma unroll(kInRegisters ? kBound + 1 : 1)
      for (int j = 0; j <= degree(); ++j) {
#pragma unroll
        for (int k = 0; k <= kBound; ++k) {
          if (j + k > degree()) break;
          double sum = kInRegisters ? plane[kInRegisters ? PlanarIndex(j, k) : 0] : 0;
#pragma unroll
          for (int c = 0; c < kColumnsPerLane; ++c) sum = std::fma(line[c][k], weight[c], sum);
          if constexpr (kInRegisters) {
            plane[PlanarIndex(j, k)] = sum;
          } else {
            sum = SumOverRows(sum);
            if (Lane() < kStripWidth) memory_.strip[PlanarIndex(j, k)][Lane()] += sum;
          }
        }
#pragma unroll
        for (int c = 0; c < kColumnsPerLane; ++c) weight[c] *= y[c];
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

  // Sums the lane's columns into their moments in z, and gives their y and its Gaussian. Returns
  // false if the patch lies outside the task.
  template <int kBound>
  __device__ __forceinline__ bool SweepPatch(int x, int x_offset, int first_y, const Layer* rows,
                                             int first_z, double (&y)[kColumnsPerLane],
                                             double (&weight)[kColumnsPerLane],
                                             double (&line)[kColumnsPerLane][kBound + 1]) const {
    uint32_t offset[kColumnsPerLane];
    uint32_t inside[kColumnsPerLane], any = 0;  // A bit for each plane.
    GaussianWalk walk[kColumnsPerLane];
#pragma unroll
    for (int c = 0; c < kColumnsPerLane; ++c) {
      const int row = c * kLaneRows + Lane() / kStripWidth;
      const Layer layer = rows[row];
      const Range zs = kSkewed || outline_.is_sphere()
                           ? SphereColumn(outline_, lattice_.metric, x, first_y + row)
                           : StencilColumn(outline_, stencils_, x, first_y + row);
      y[c] = first_y + row - outline_.centre[1];
      weight[c] = layer.gaussian;
      offset[c] = x_offset + layer.offset;
      inside[c] = (x_offset | layer.offset) >= 0 ? BitsOf(zs - first_z, kPiece) : 0;
      any |= inside[c];
      if (kSkewed && inside[c] != 0) {
        walk[c] = {footprint_.zetp, Parabola(lattice_.metric, x - outline_.centre[0], y[c]),
                   std::max(zs.first, first_z) - outline_.centre[2]};
      }
    }
    any = WarpOr(any);
    if (any == 0) return false;

    const int skipped = __ffs(any) - 1;
    const Layer* planes = &memory_.planes[skipped];
    double z = first_z + skipped - outline_.centre[2];
    uint32_t loaded[kColumnsPerLane];
#pragma unroll
    for (int c = 0; c < kColumnsPerLane; ++c) {
      loaded[c] = (inside[c] & used_planes_) >> skipped;
      inside[c] >>= skipped;
    }
#pragma unroll 1
    for (any >>= skipped; any != 0; any >>= kPlanesAtOnce, planes += kPlanesAtOnce) {
      double value[kPlanesAtOnce][kColumnsPerLane];
#pragma unroll
      for (int c = 0; c < kColumnsPerLane; ++c) {
#pragma unroll
        for (int n = 0; n < kPlanesAtOnce; ++n) {
          value[n][c] = LoadIf(loaded[c], n, grid_, offset[c] + planes[n].offset);
          if constexpr (kSkewed) {
            value[n][c] *= walk[c].value;
            if ((inside[c] & 1u << n) != 0) walk[c].Step(damping_);
          }
        }
        loaded[c] >>= kPlanesAtOnce;
        inside[c] >>= kPlanesAtOnce;
      }
#pragma unroll
      for (int n = 0; n < kPlanesAtOnce; ++n, z += 1) {
        double power = kSkewed ? 1 : planes[n].gaussian;
#pragma unroll
        for (int k = 0; k <= kBound; ++k, power *= z) {
#pragma unroll
          for (int c = 0; c < kColumnsPerLane; ++c) {
            line[c][k] = std::fma(value[n][c], power, line[c][k]);
          }
        }
      }
    }
    return true;
  }

  static __device__ __forceinline__ double SumOverRows(double value) {
#pragma unroll
    for (int mask = kStripWidth; mask < kWarpSize; mask *= 2) value += ShuffleXor(value, mask);
    return value;
  }

  __device__ __forceinline__ void SpreadOverX(double x, double weight) {
    if (Lane() < kStripWidth) {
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
  const int16_t* const stencils_;
  const double* const grid_;
  double* const moments_;
  const int degree_;
  WarpMemory<kMax>& memory_;
  uint32_t used_planes_ = 0;
  const double damping_ = kSkewed ? GaussianWalk::Damping(footprint_.zetp, lattice_.metric) : 0;
};

template <bool kSkewed, int kMax>
__global__ void __launch_bounds__(ThreadsFor(kMax), IntegrateBlocks(kMax))
    SweepTasks(const RANKMUX_GRID_CONSTANT Jobs jobs, Range levels) {
  __shared__ WarpMemory<kMax> memory[ThreadsFor(kMax) / kWarpSize];
  __shared__ int next;  // Tasks differ in size, so warps take them as they become free.

  const Job& job = jobs[BlockY()];
  const Range all = job.list->level_tasks.Of(levels);
  const Range tasks = all & (Range{0, kIntegrateTasksPerBlock - 1} +
                             (all.first + BlockX() * kIntegrateTasksPerBlock));
  if (Thread() == 0) next = tasks.first;
  __syncthreads();
  while (true) {
    const int task = static_cast<int>(WarpOr(Lane() == 0 ? atomicAdd(&next, 1) : 0));
    if (task > tasks.last) return;
    TaskSweep<kSkewed, kMax>(job, job.list->placed[task], memory[Thread() / kWarpSize]).Run();
  }
}

template <bool kSkewed, int kMax>
struct Sweep {
  static auto Get() { return SweepTasks<kSkewed, kMax>; }
};

}  // namespace

void LaunchIntegrate(Stream& stream, const Batch& batch, Range levels) {
  const auto blocks = [&](const ResidentList& list) {
    return DivideRoundingUp(list.level_tasks.Of(levels).size(), kIntegrateTasksPerBlock);
  };
  Launch(stream, SweepFor<Sweep>(batch), batch.Cover(blocks), ThreadsFor(batch.max_degree),
         batch.jobs, levels);
}

}  // namespace rankmux::grid::gpu
