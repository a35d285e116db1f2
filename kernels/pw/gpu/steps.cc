#include "kernels/pw/gpu/steps.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/backend/shortage.h"

namespace rankmux::pw::gpu {

void* GpuSteps::Allocate(size_t bytes) {
  void* data = memory_.Allocate<std::byte>(stream_, bytes);
  if (data == nullptr) lacking_bytes_ += bytes;
  return data;
}

void GpuSteps::Upload(std::span<const Copy> copies) {
  Copies list;
  for (const auto& [on_device, on_host] : copies)
    list.Add(on_device, on_host.data(), on_host.size());
  stream_.Upload(list);
}

void GpuSteps::Download(std::span<const Copy> copies) {
  Copies list;
  for (const auto& [on_device, on_host] : copies)
    list.Add(on_host.data(), on_device, on_host.size());
  stream_.Download(list);
}

BoxList GpuSteps::Send(std::span<const PlacedBox> boxes) {
  const std::vector<PlacedBox>& kept = sent_boxes_.emplace_back(boxes.begin(), boxes.end());
  auto* on_device = static_cast<PlacedBox*>(Allocate(boxes.size_bytes()));
  stream_.Upload(on_device, kept.data(), kept.size());
  int64_t most = 0;
  for (const PlacedBox& box : boxes) most = std::max(most, PointsOf(box.extent));
  return {on_device, static_cast<int>(boxes.size()), static_cast<int32_t>(most)};
}

void GpuSteps::Fold(const Int3& size, std::span<const PlacedBox> boxes, double* grid) {
  LaunchFold(stream_, size, Send(boxes), grid);
}

void GpuSteps::Spread(const Int3& size, const double* grid, std::span<const PlacedBox> boxes) {
  LaunchSpread(stream_, size, grid, Send(boxes));
}

void GpuSteps::RunFft(const Fft::Shape& shape, const void* from, void* to) {
  if (!stream_.ok()) return;
  auto fft = std::ranges::find(ffts_, shape, &Fft::shape);
  if (fft == ffts_.end()) {
    absl::StatusOr<std::shared_ptr<Fft>> borrowed = Fft::Borrow(shape);
    if (!borrowed.ok()) return stream_.Fail(borrowed.status());
    fft = ffts_.insert(fft, *std::move(borrowed));
  }
  if ((*fft)->work_bytes() > work_bytes_) work_area_ = Allocate(work_bytes_ = (*fft)->work_bytes());
  (*fft)->Run(stream_, from, to, work_area_);
}

void GpuSteps::Forward(const Int3& size, const double* grid, Complex* spectrum) {
  RunFft({size, Fft::Direction::kForward}, grid, spectrum);
}

void GpuSteps::Backward(const Int3& size, Complex* spectrum, double* grid) {
  RunFft({size, Fft::Direction::kBackward}, spectrum, grid);
}

void GpuSteps::FillSpectrum(const WaveSum& sum, Complex* spectrum) {
  LaunchFillSpectrum(stream_, sum, spectrum);
}

void GpuSteps::FillLists(const WaveSum& sum, const int32_t* entries, Complex* lists) {
  LaunchFillLists(stream_, sum, entries, lists);
}

absl::Status GpuSteps::Finish() {
  absl::Status status = stream_.Synchronize();
  std::optional<Shortage> shortage = Shortage::Of(status);
  if (!shortage) return status;
  shortage->wanted = std::max(shortage->wanted, lacking_bytes_);
  return shortage->AsStatus();
}

}  // namespace rankmux::pw::gpu
