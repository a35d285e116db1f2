// The kernels of a transform. Each does one of the Steps of the same name.

#ifndef RANKMUX_KERNELS_PW_GPU_LAUNCHES_H_
#define RANKMUX_KERNELS_PW_GPU_LAUNCHES_H_

#include <cstdint>

#include "kernels/gpu/runtime.h"
#include "kernels/pw/points.h"

namespace rankmux::pw::gpu {

using namespace rankmux::gpu;  // NOLINT(google-build-using-namespace): the kernels' language.

// Boxes in the device's memory.
struct BoxList {
  const PlacedBox* boxes;
  int count;
  int32_t most_points;
};

void LaunchFold(Stream& stream, const Int3& size, const BoxList& list, double* grid);
void LaunchSpread(Stream& stream, const Int3& size, const double* grid, const BoxList& list);
void LaunchFillSpectrum(Stream& stream, const WaveSum& sum, Complex* spectrum);
void LaunchFillLists(Stream& stream, const WaveSum& sum, const int32_t* entries, Complex* lists);

}  // namespace rankmux::pw::gpu

#endif  // RANKMUX_KERNELS_PW_GPU_LAUNCHES_H_
