#include "kernels/pw/cpu/steps.h"

#include <algorithm>
#include <atomic>
#include <complex>
#include <new>

#include "base/host_memory.h"
#include "kernels/backend/host_fft.h"

namespace rankmux::pw {
namespace {

absl::Status OutOfMemory() {
  return absl::ResourceExhaustedError("the daemon is out of host memory for a transform");
}

}  // namespace

void CpuSteps::ForEach(int count, const std::function<void(int)>& work) {
  if (!status_.ok()) return;
  std::atomic<bool> is_short = false;
  pool_.Run(0, count, [&](uint64_t i, size_t /*thread*/) {
    try {
      work(static_cast<int>(i));
    } catch (const std::bad_alloc&) {
      is_short = true;
    }
    heartbeat_.Beat();
  });
  if (is_short) status_ = OutOfMemory();
}

template <class Work>
void CpuSteps::ForEachPoint(const Int3& size, Work work) {
  ForEach(size[2], [&](int z) {
    const int32_t plane = size[0] * size[1];
    for (int32_t index = z * plane; index < (z + 1) * plane; ++index) work(index);
  });
}

void* CpuSteps::Allocate(size_t bytes) try {
  if (status_.ok()) status_ = CheckHostRoom("a grid", static_cast<double>(bytes));
  return status_.ok() ? memory_.emplace_back(bytes / sizeof(Complex) + 1).data() : nullptr;
} catch (const std::bad_alloc&) {
  status_ = OutOfMemory();
  return nullptr;
}

void CpuSteps::Upload(std::span<const Copy> copies) {
  ForEach(static_cast<int>(copies.size()),
          [&](int i) { std::ranges::copy(copies[i].on_host, copies[i].on_device); });
}

// One thread does all, since the rank may have made its outputs overlap.
void CpuSteps::Download(std::span<const Copy> copies) {
  if (!status_.ok()) return;
  for (const auto& [on_device, on_host] : copies)
    std::copy_n(on_device, on_host.size(), on_host.data());
}

void CpuSteps::Fold(const Int3& size, std::span<const PlacedBox> boxes, double* grid) {
  ForEachPoint(size, [&](int32_t index) {
    grid[index] = FoldAt(index, size, boxes.data(), static_cast<int>(boxes.size()));
  });
}

void CpuSteps::Spread(const Int3& size, const double* grid, std::span<const PlacedBox> boxes) {
  for (const PlacedBox& box : boxes) {
    if (PointsOf(box.extent) == 0) continue;
    ForEachPoint(box.extent, [&](int32_t index) { SpreadAt(index, box, size, grid); });
  }
}

void CpuSteps::Forward(const Int3& size, const double* grid, Complex* spectrum) {
  ForwardFft(size, grid, reinterpret_cast<std::complex<double>*>(spectrum),
             std::bind_front(&CpuSteps::ForEach, this));
}

void CpuSteps::Backward(const Int3& size, Complex* spectrum, double* grid) {
  BackwardFft(size, reinterpret_cast<std::complex<double>*>(spectrum), grid,
              std::bind_front(&CpuSteps::ForEach, this));
}

void CpuSteps::FillSpectrum(const WaveSum& sum, Complex* spectrum) {
  ForEachPoint(SpectrumSize(sum.size),
               [&](int32_t index) { spectrum[index] = sum.InSpectrum(index); });
}

void CpuSteps::FillLists(const WaveSum& sum, const int32_t* entries, Complex* lists) {
  ForEachPoint(sum.size, [&](int32_t slot) { sum.ListAt(slot, entries, lists); });
}

}  // namespace rankmux::pw
