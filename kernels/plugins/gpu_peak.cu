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
constexpr int kMatrixSteps = 1 << 12;
constexpr size_t kCopiedBytes = size_t{256} << 20;  // Far more than the caches hold.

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
  const double matrix =
      time([&] { gpu::Launch(stream, SpendMatrixFmas, {blocks}, kThreads, 0.5, data); });
  auto* from = arena.Allocate<std::byte>(stream, kCopiedBytes);
  auto* to = arena.Allocate<std::byte>(stream, kCopiedBytes);
  stream.Zero(from, kCopiedBytes);
  constexpr int kCopies = 8;
  const double memory = time([&] {
    for (int i = 0; i < kCopies; ++i) stream.Copy(to, from, kCopiedBytes);
  });
  const double copy = std::min(time([&] { stream.Upload(data, host.data(), host.size()); }),
                               time([&] { stream.Download(host.data(), data, host.size()); }));
  if (!status.ok()) return status;
  return Ceilings{.fmas_per_second = 1.0 * blocks * kThreads * kChains * kSteps / compute,
                  .bus_bytes_per_second = static_cast<double>(host.size() * sizeof(double)) / copy,
                  .matrix_fmas_per_second = 4.0 * blocks * kThreads * gpu::kSumsPerLane *
                                            gpu::kDepth * kMatrixSteps / matrix,
                  .memory_bytes_per_second = 2.0 * kCopies * kCopiedBytes / memory};
}

}  // namespace rankmux
