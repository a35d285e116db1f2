// A thread block owns a chunk of points. Each thread evaluates the functional at some of them, with
// its dual numbers and its totals in registers. The totals are then added in a fixed order, through
// shared memory. Divisions, roots and logarithms in double precision bound the kernel.

#include <algorithm>

#include "kernels/gpu/device.h"
#include "kernels/xc/gpu/evaluation.h"
#include "kernels/xc/point.h"

namespace rankmux::xc::gpu {
namespace {

constexpr int kThreads = 128, kWarps = kThreads / kWarpSize;
constexpr int kTotals = std::tuple_size_v<Totals>;

template <int kSpins>
__global__ RANKMUX_BOUNDS(kThreads,
                          2) void EvaluateChunks(const RANKMUX_GRID_CONSTANT Grids grids) {
  __shared__ double of_warps[kWarps][kTotals];
  Totals totals = {};
  const int end = std::min(grids.num_points, (BlockX() + 1) * kChunkPoints);
#pragma unroll 1
  for (int point = BlockX() * kChunkPoints + Thread(); point < end; point += kThreads)
    EvaluateAt<kSpins>(point, grids, totals);

#pragma unroll
  for (int i = 0; i < kTotals; ++i) {
    const double sum = WarpSum(totals[i]);
    if (Lane() == 0) of_warps[Warp()][i] = sum;
  }
  __syncthreads();
  if (Thread() >= kTotals) return;
  double sum = 0;
  for (const auto& of_warp : of_warps) sum += of_warp[Thread()];
  grids.chunks[BlockX()][Thread()] = sum;
}

}  // namespace

void LaunchEvaluation(Stream& stream, const Grids& grids) {
  Launch(stream, grids.num_spins == 1 ? EvaluateChunks<1> : EvaluateChunks<2>, {grids.num_chunks()},
         kThreads, grids);
}

}  // namespace rankmux::xc::gpu
