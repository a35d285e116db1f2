#include <cmath>

#include "kernels/backend/ceilings/spend.h"
#include "kernels/gpu/device.h"

namespace rankmux {
namespace {

constexpr int kMatrixSteps = 1 << 12;

__global__ void SpendFmas(double factor, double* out) {
  double chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = gpu::Thread() + i;
#pragma unroll 16
  for (int step = 0; step < kSteps; ++step) {
    for (double& chain : chains) chain = std::fma(chain, factor, factor);
  }
  double sum = 0;
  for (const double chain : chains) sum += chain;
  out[gpu::GlobalThread()] = sum;
}

__global__ void SpendMatrixFmas(double factor, double* out) {
  const double a[2] = {factor, factor}, b[2] = {factor, factor};
  gpu::Sums<2, 2> sums = {};
#pragma unroll 16
  for (int step = 0; step < kMatrixSteps; ++step) gpu::MultiplyAdd(a, b, sums);
  out[gpu::GlobalThread()] = sums[0][0][0] + sums[1][1][0];
}

}  // namespace

double LaunchSpendFmas(gpu::Stream& stream, int blocks, double* out) {
  gpu::Launch(stream, SpendFmas, {blocks}, kSpendingThreads, 0.5, out);
  return 1.0 * blocks * kSpendingThreads * kChains * kSteps;
}

double LaunchSpendMatrixFmas(gpu::Stream& stream, int blocks, double* out) {
  gpu::Launch(stream, SpendMatrixFmas, {blocks}, kSpendingThreads, 0.5, out);
  return 4.0 * blocks * kSpendingThreads * gpu::kSumsPerLane * gpu::kDepth * kMatrixSteps;
}

}  // namespace rankmux
