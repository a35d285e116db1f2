#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/gpu/arena.h"
#include "kernels/gpu/device.h"
#include "kernels/plugins/gpu_peak.h"
#include "kernels/plugins/stopwatch.h"

namespace rankmux {
namespace {

constexpr int kThreads = 256;
constexpr int kChains = 8;
constexpr int kSteps = 1 << 14;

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

}  // namespace

absl::StatusOr<Ceilings> MeasureGpuCeilings(const gpu::DeviceInfo& device) {
  const int blocks = 16 * device.multiprocessors;
  std::vector<double> host(std::max(1 << 23, blocks * kThreads));
  const auto pinned = gpu::PinHostMemory(std::as_writable_bytes(std::span(host)));
  gpu::Stream stream;
  gpu::Arena arena;
  double* data = arena.Upload(stream, host);

  absl::Status status;
  const auto time = [&](auto enqueue) {
    return BestSeconds([&] {
      enqueue();
      status.Update(stream.Synchronize());
    });
  };
  const double compute =
      time([&] { gpu::Launch(stream, SpendFmas, {blocks}, kThreads, 0.5, data); });
  const double copy = std::min(time([&] { stream.Upload(data, host.data(), host.size()); }),
                               time([&] { stream.Download(host.data(), data, host.size()); }));
  if (!status.ok()) return status;
  return Ceilings{.fmas_per_second = 1.0 * blocks * kThreads * kChains * kSteps / compute,
                  .bus_bytes_per_second = static_cast<double>(host.size() * sizeof(double)) / copy};
}

}  // namespace rankmux
