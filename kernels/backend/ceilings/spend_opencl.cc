#include "kernels/backend/ceilings/spend.h"
#include "kernels/backend/ceilings/spend_source.h"
#include "kernels/gpu/opencl/program.h"

namespace rankmux {

double LaunchSpendFmas(gpu::Stream& stream, int blocks, double* out) {
  static_assert(kChains == 8);
  static gpu::Program program(kSpendSource,
                              {RANKMUX_CONSTANT(kSpendingThreads), RANKMUX_CONSTANT(kSteps)});
  program.Launch(stream, "SpendFmas", {blocks}, 0.5, out);
  return 1.0 * blocks * kSpendingThreads * kChains * kSteps;
}

double LaunchSpendMatrixFmas(gpu::Stream& stream, int blocks, double* out) {
  return LaunchSpendFmas(stream, blocks, out);
}

}  // namespace rankmux
