// A thread owns one point of the output, so no sum needs an atomic operation. Nothing is used
// twice, and the device's memory bounds all four kernels. The ranks' lists are sorted by the length
// of their waves, so those are read and written in scattered pieces of 16 bytes.

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/pw/gpu/launches.h"

namespace rankmux::pw::gpu {
namespace {

constexpr int kThreads = 256;

int BlocksFor(int64_t points) { return DivideRoundingUp(static_cast<int>(points), kThreads); }

__global__ void Fold(const Int3 size, const BoxList list, double* grid) {
  const int index = GlobalThread();
  if (index < PointsOf(size)) grid[index] = FoldAt(index, size, list.boxes, list.count);
}

__global__ void Spread(const Int3 size, const double* grid, const BoxList list) {
  const PlacedBox box = list.boxes[BlockY()];
  if (GlobalThread() < PointsOf(box.extent)) SpreadAt(GlobalThread(), box, size, grid);
}

__global__ void FillSpectrum(const RANKMUX_GRID_CONSTANT WaveSum sum, Complex* spectrum) {
  const int index = GlobalThread();
  if (index < PointsOf(SpectrumSize(sum.size))) spectrum[index] = sum.InSpectrum(index);
}

__global__ void FillLists(const RANKMUX_GRID_CONSTANT WaveSum sum, const int32_t* entries,
                          Complex* lists) {
  if (GlobalThread() < PointsOf(sum.size)) sum.ListAt(GlobalThread(), entries, lists);
}

}  // namespace

void LaunchFold(Stream& stream, const Int3& size, const BoxList& list, double* grid) {
  Launch(stream, Fold, {BlocksFor(PointsOf(size))}, kThreads, size, list, grid);
}

void LaunchSpread(Stream& stream, const Int3& size, const double* grid, const BoxList& list) {
  Launch(stream, Spread, {BlocksFor(list.most_points), list.count}, kThreads, size, grid, list);
}

void LaunchFillSpectrum(Stream& stream, const WaveSum& sum, Complex* spectrum) {
  Launch(stream, FillSpectrum, {BlocksFor(PointsOf(SpectrumSize(sum.size)))}, kThreads, sum,
         spectrum);
}

void LaunchFillLists(Stream& stream, const WaveSum& sum, const int32_t* entries, Complex* lists) {
  Launch(stream, FillLists, {BlocksFor(PointsOf(sum.size))}, kThreads, sum, entries, lists);
}

}  // namespace rankmux::pw::gpu
