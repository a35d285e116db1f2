// Kernels that do nothing but multiply-adds.

#ifndef RANKMUX_KERNELS_BACKEND_CEILINGS_SPEND_H_
#define RANKMUX_KERNELS_BACKEND_CEILINGS_SPEND_H_

#include "kernels/gpu/runtime.h"

namespace rankmux {

inline constexpr int kSpendingThreads = 256, kChains = 8, kSteps = 1 << 14;

// Each writes a value for every thread, and returns the multiply-adds that it will do. The second
// takes the fastest instructions that the kernels of this runtime use.
double LaunchSpendFmas(gpu::Stream& stream, int blocks, double* out);
double LaunchSpendMatrixFmas(gpu::Stream& stream, int blocks, double* out);

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_CEILINGS_SPEND_H_
