#include "kernels/backend/ceilings/gpu.h"

#include <algorithm>
#include <vector>

#include "kernels/backend/ceilings/spend.h"
#include "kernels/backend/ceilings/stopwatch.h"
#include "kernels/gpu/arena.h"

namespace rankmux {

absl::StatusOr<Ceilings> MeasureGpuCeilings(const gpu::DeviceInfo& device) {
  constexpr size_t kCopiedBytes = size_t{256} << 20;  // Far more than the caches hold.
  const int blocks = 16 * device.multiprocessors;
  std::vector<double> host(std::max(1 << 23, blocks * kSpendingThreads));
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
  double fmas = 0;
  const double compute = time([&] { fmas = LaunchSpendFmas(stream, blocks, data); });
  double matrix_fmas = 0;
  const double matrix = time([&] { matrix_fmas = LaunchSpendMatrixFmas(stream, blocks, data); });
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
  return Ceilings{.fmas_per_second = fmas / compute,
                  .bus_bytes_per_second = static_cast<double>(host.size() * sizeof(double)) / copy,
                  .matrix_fmas_per_second = matrix_fmas / matrix,
                  .memory_bytes_per_second = 2.0 * kCopies * kCopiedBytes / memory};
}

}  // namespace rankmux
