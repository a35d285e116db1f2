#include "kernels/pw/gpu/steps.h"

#include <algorithm>
#include <utility>

namespace rankmux::pw::gpu {

BoxList GpuSteps::Send(std::span<const PlacedBox> boxes) {
  const std::vector<PlacedBox>& kept = sent_boxes_.emplace_back(boxes.begin(), boxes.end());
  auto* on_device = static_cast<PlacedBox*>(Allocate(boxes.size_bytes()));
  stream().Upload(on_device, kept.data(), kept.size());
  int64_t most = 0;
  for (const PlacedBox& box : boxes) most = std::max(most, PointsOf(box.extent));
  return {on_device, static_cast<int>(boxes.size()), static_cast<int32_t>(most)};
}

void GpuSteps::Fold(const Int3& size, std::span<const PlacedBox> boxes, double* grid) {
  LaunchFold(stream(), size, Send(boxes), grid);
}

void GpuSteps::Spread(const Int3& size, const double* grid, std::span<const PlacedBox> boxes) {
  LaunchSpread(stream(), size, grid, Send(boxes));
}

void GpuSteps::RunFft(const Fft::Shape& shape, const void* from, void* to) {
  if (!stream().ok()) return;
  auto fft = std::ranges::find(ffts_, shape, &Fft::shape);
  if (fft == ffts_.end()) {
    absl::StatusOr<std::shared_ptr<Fft>> borrowed = Fft::Borrow(shape);
    if (!borrowed.ok()) return stream().Fail(borrowed.status());
    fft = ffts_.insert(fft, *std::move(borrowed));
  }
  if ((*fft)->work_bytes() > work_bytes_) work_area_ = Allocate(work_bytes_ = (*fft)->work_bytes());
  (*fft)->Run(stream(), from, to, work_area_);
}

void GpuSteps::Forward(const Int3& size, const double* grid, Complex* spectrum) {
  RunFft({size, Fft::Direction::kForward}, grid, spectrum);
}

void GpuSteps::Backward(const Int3& size, Complex* spectrum, double* grid) {
  RunFft({size, Fft::Direction::kBackward}, spectrum, grid);
}

void GpuSteps::FillSpectrum(const WaveSum& sum, Complex* spectrum) {
  LaunchFillSpectrum(stream(), sum, spectrum);
}

void GpuSteps::FillLists(const WaveSum& sum, const int32_t* entries, Complex* lists) {
  LaunchFillLists(stream(), sum, entries, lists);
}

}  // namespace rankmux::pw::gpu
