// A thread owns one row of the whole matrix, in some of its columns. A warp so moves consecutive
// elements of the whole, and runs of a block's length in the parts. The integer divisions that find
// an element's place bound it, at a small fraction of the time that the same bytes take on the bus.

#include <algorithm>

#include "base/rounding.h"
#include "kernels/dense/gpu/moves.h"
#include "kernels/gpu/device.h"

namespace rankmux::dense::gpu {
namespace {

constexpr int kThreads = 256, kColumnsPerThread = 16, kMostBlocksAcross = 4096;

template <class Mover>
__global__ void Move(const RANKMUX_GRID_CONSTANT Mover mover, int stride, int32_t* flag) {
  const int row = GlobalThread();
  if (row >= mover.whole.rows) return;
  bool is_finite = true;
  for (int column = BlockY(); column < mover.whole.columns; column += stride)
    is_finite &= mover.Move(row, column);
  if (!is_finite) *flag = 1;
}

template <class Mover>
void LaunchFor(Stream& stream, const Mover& mover, int32_t* flag) {
  const int across =
      std::min(DivideRoundingUp(mover.whole.columns, kColumnsPerThread), kMostBlocksAcross);
  Launch(stream, Move<Mover>, {DivideRoundingUp(mover.whole.rows, kThreads), across}, kThreads,
         mover, across, flag);
}

}  // namespace

void LaunchMove(Stream& stream, const Gathering& gathering, int32_t* flag) {
  LaunchFor(stream, gathering, flag);
}

void LaunchMove(Stream& stream, const Scattering& scattering, int32_t* flag) {
  LaunchFor(stream, scattering, flag);
}

}  // namespace rankmux::dense::gpu
