#ifndef RANKMUX_KERNELS_PW_GPU_STEPS_H_
#define RANKMUX_KERNELS_PW_GPU_STEPS_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <set>
#include <vector>

#include "kernels/gpu/fft.h"
#include "kernels/gpu/stream_steps.h"
#include "kernels/pw/gpu/launches.h"
#include "kernels/pw/steps.h"

namespace rankmux::pw::gpu {

class GpuSteps final : public StreamSteps<Steps> {
 public:
  using StreamSteps::StreamSteps;

  // After an exception, queued work may still use the plans and the boxes.
  ~GpuSteps() override { stream().Synchronize().IgnoreError(); }

  void Fold(const Int3& size, std::span<const PlacedBox> boxes, double* grid) override;
  void Spread(const Int3& size, const double* grid, std::span<const PlacedBox> boxes) override;
  void ExpectFfts(const std::set<Int3>& sizes) override { Fft::PlanAhead(sizes); }
  void Forward(const Int3& size, const double* grid, Complex* spectrum) override;
  void Backward(const Int3& size, Complex* spectrum, double* grid) override;
  void FillSpectrum(const WaveSum& sum, Complex* spectrum) override;
  void FillLists(const WaveSum& sum, const int32_t* entries, Complex* lists) override;

 private:
  BoxList Send(std::span<const PlacedBox> boxes);
  void RunFft(const Fft::Shape& shape, const void* from, void* to);

  std::deque<std::vector<PlacedBox>> sent_boxes_;

  std::vector<std::shared_ptr<Fft>> ffts_;
  void* work_area_ = nullptr;
  size_t work_bytes_ = 0;
};

}  // namespace rankmux::pw::gpu

#endif  // RANKMUX_KERNELS_PW_GPU_STEPS_H_
