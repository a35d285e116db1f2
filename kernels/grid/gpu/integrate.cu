// The integrate sweep. The outputs are the moments of tasks, so a warp owns a task and only reads
// the grid: there are no atomics and no partial sums in memory.
//
// The warp covers the task with patches of columns, two for each lane. Patches of one strip share
// their x, so a lane gathers its moments in y and z in registers. At the end of a strip the lanes'
// sums meet in shared memory and are spread over the powers of x.
//
// A stencil is symmetric, so a lane takes two mirrored columns and walks outwards from their
// middle, four points at a step. In a sphere it follows a GaussianWalk along each column. The two
// rules have a kernel each, which passes over the tasks of the other.
//
// Each point is one load from the L1 or L2 cache, and their latency bounds the sweep. Tasks are
// sorted by place, so that the warps of a block read the same values.

#include <cmath>
#include <cstdint>

#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/degree.h"

namespace rankmux::grid::gpu {
namespace {

using namespace rankmux::gpu;

constexpr int kColumns = 2;  // Of a lane.
constexpr int kPatchRows = kWarpSize / kStripWidth * kColumns;

// A larger task is swept in pieces of so many rows and planes. In a sphere the points of a column
// are the bits of one word.
constexpr int kRows = 64;
constexpr int PlanesOf(bool sphere) { return sphere ? 32 : 64; }
static_assert(PlanesOf(true) <= GaussianWalk::kMaxSteps && kRows % kPatchRows == 0);

constexpr int ThreadsFor(int max_degree) {
  return max_degree <= kMaxUnrolledDegree ? kIntegrateThreads : 2 * kWarpSize;
}

// A row or a plane of the task.
struct alignas(16) Layer {
  double gaussian;
  int32_t position;  // In the level's grid, or negative outside the task's window.
  int32_t offset;
};

template <int kMax>
struct WarpMemory {
  Layer rows[kRows];
  Layer planes[PlanesOf(false) + kPlanesAtOnce];
  double strip[NumPlanar(kMax)][kStripWidth];  // Moments in y and z, by x.
  double x_weights[kMax + 1][kStripWidth];
};

template <bool kSphere, int kMax>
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
    for (int z = 0; z < box[2].size(); z += PlanesOf(kSphere)) {
      for (int y = 0; y < box[1].size(); y += kRows) {
        const int rows = std::min(box[1].size() - y, +kRows);
        Tabulate(y, rows, z, std::min(box[2].size() - z, PlanesOf(kSphere)));
        for (int x = box[0].first; x <= box[0].last; x += kStripWidth) {
          const Layer column = LayerAt(0, x + Lane() % kStripWidth);
          WithDegree<kMax>(degree_, [&](auto degree) { SweepStrip(degree, column, rows); });
          SpreadOverX(column.offset - outline_.centre[0], column.gaussian);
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
    const bool used = footprint_.box[axis].Contains(offset) &&
                      (!kSphere || Window(footprint_, lattice_, axis).Contains(index));
    const double u = offset - outline_.centre[axis];
    return {kSphere ? 1 : std::exp(-footprint_.zetp * lattice_.metric[axis][axis] * u * u),
            used ? index * (axis > 0 ? n[0] : 1) * (axis > 1 ? n[1] : 1) : -1, offset};
  }

  // The layers of a sphere are numbered as they rise, those of a stencil in mirrored pairs.
  __device__ __forceinline__ Layer NthLayer(int axis, int n) const {
    return LayerAt(axis, kSphere      ? footprint_.box[axis].first + n
                         : n % 2 == 0 ? -n / 2
                                      : n / 2 + 1);
  }

  // Both tables run on to the end of a step of their loops.
  __device__ __forceinline__ void Tabulate(int first_row, int rows, int first_plane, int planes) {
    uint32_t used = 0;
    for (int i = Lane(); i < planes + kPlanesAtOnce - 1; i += kWarpSize) {
      memory_.planes[i] = NthLayer(2, first_plane + i);
      if (kSphere && i < planes && memory_.planes[i].position >= 0) used |= 1u << i;
    }
    for (int i = Lane(); i < DivideRoundingUp(rows, kPatchRows) * kPatchRows; i += kWarpSize) {
      memory_.rows[i] = NthLayer(1, first_row + i);
    }
    if constexpr (kSphere) used_planes_ = WarpOr(used);
    SyncWarp();
  }

  // Leaves the strip's moments in y and z in shared memory.
  template <int kBound>
  __device__ __forceinline__ void SweepStrip(Degree<kBound> degree, const Layer& column,
                                             int num_rows) {
    // At high degrees they do not fit in registers, and every patch adds to shared memory.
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
      if (!(kSphere ? SweepSphere<kBound>(column, rows, line)
                    : SweepStencil<kBound>(column, rows, line))) {
        continue;
      }
      double weight[kColumns] = {rows[0].gaussian, rows[1].gaussian};
      const double y[kColumns] = {rows[0].offset - outline_.centre[1],
                                  rows[1].offset - outline_.centre[1]};
#pragma unroll(kInRegisters ? kBound + 1 : 1)
      for (int j = 0; j <= degree(); ++j) {
#pragma unroll
        for (int k = 0; k <= kBound; ++k) {
          if (j + k > degree()) break;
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

  template <int kBound>
  static __device__ __forceinline__ void AddPlane(const double (&value)[kColumns], double z,
                                                  double power, Lines<kBound>& line) {
#pragma unroll
    for (int k = 0; k <= kBound; ++k, power *= z) {
#pragma unroll
      for (int c = 0; c < kColumns; ++c) line[c][k] = std::fma(value[c], power, line[c][k]);
    }
  }

  // These two sum the lane's columns. They return false if the patch lies outside the task.
  template <int kBound>
  __device__ __forceinline__ bool SweepStencil(const Layer& column, const Layer* rows,
                                               Lines<kBound>& line) const {
    const Layer* planes = memory_.planes;
    const Range zs = StencilColumn(outline_, stencils_, column.offset, rows[0].offset);
    int left = std::min(2 * (zs.last + planes->offset), PlanesOf(false));
    if (WarpOr(left > 0 ? 1 : 0) == 0) return false;

    const double* const columns[kColumns] = {grid_ + column.position + rows[0].position,
                                             grid_ + column.position + rows[1].position};
    double z[2] = {planes[0].offset - outline_.centre[2], planes[1].offset - outline_.centre[2]};
#pragma unroll 1
    for (; left > 0; left -= kPlanesAtOnce, planes += kPlanesAtOnce) {
      double value[kPlanesAtOnce][kColumns];
#pragma unroll
      for (int n = 0; n < kPlanesAtOnce; ++n) {
#pragma unroll
        for (int c = 0; c < kColumns; ++c) {
          value[n][c] = n < 2 ? Load(columns[c] + planes[n].position)
                              : LoadIf(left > n / 2 * 2, columns[c], planes[n].position);
        }
      }
#pragma unroll
      for (int n = 0; n < kPlanesAtOnce; ++n) {
        AddPlane<kBound>(value[n], z[n % 2], planes[n].gaussian, line);
        z[n % 2] += n % 2 == 0 ? -1 : 1;
      }
    }
    return true;
  }

  template <int kBound>
  __device__ __forceinline__ bool SweepSphere(const Layer& column, const Layer* rows,
                                              Lines<kBound>& line) const {
    const int first_z = memory_.planes[0].offset;
    const Vec3& centre = outline_.centre;
    uint32_t inside[kColumns], any = 0;  // A bit for each plane.
    GaussianWalk walk[kColumns];
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const Range zs = SphereColumn(outline_, lattice_.metric, column.offset, rows[c].offset);
      inside[c] =
          (column.position | rows[c].position) >= 0 ? BitsOf(zs - first_z, PlanesOf(true)) : 0;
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
          value[n][c] =
              LoadIf((loaded[c] & 1u << n) != 0, columns[c], planes[n].position) * walk[c].value;
          if ((inside[c] & 1u << n) != 0) walk[c].Step(damping_);
        }
        loaded[c] >>= kPlanesAtOnce;
        inside[c] >>= kPlanesAtOnce;
      }
#pragma unroll
      for (int n = 0; n < kPlanesAtOnce; ++n, z += 1) AddPlane<kBound>(value[n], z, 1, line);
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
  const double damping_ = kSphere ? GaussianWalk::Damping(footprint_.zetp, lattice_.metric) : 0;
};

template <bool kSphere, int kMax>
__global__ void __launch_bounds__(ThreadsFor(kMax), IntegrateBlocks(kSphere, kMax))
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
    const PlacedTask& placed = job.list->placed[task];
    const bool dropped = placed.footprint.box[0].empty();  // Either kernel zeroes its moments.
    if (placed.footprint.outline.is_sphere() != kSphere && !dropped) continue;
    TaskSweep<kSphere, kMax>(job, placed, memory[Thread() / kWarpSize]).Run();
  }
}

template <bool kSphere, int kMax>
struct Sweep {
  static auto Get() { return SweepTasks<kSphere, kMax>; }
};

}  // namespace

void LaunchIntegrate(Stream& stream, const Batch& batch, Range levels) {
  const auto blocks = [&](const ResidentList& list) {
    return DivideRoundingUp(list.level_tasks.Of(levels).size(), kIntegrateTasksPerBlock);
  };
  for (const bool sphere : {false, true}) {
    if (sphere ? !batch.has_spheres : batch.skewed()) continue;
    Launch(stream, SweepFor<Sweep>(sphere, batch.max_degree), batch.Cover(blocks),
           ThreadsFor(batch.max_degree), batch.jobs, levels);
  }
}

}  // namespace rankmux::grid::gpu
