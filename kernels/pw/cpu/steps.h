#ifndef RANKMUX_KERNELS_PW_CPU_STEPS_H_
#define RANKMUX_KERNELS_PW_CPU_STEPS_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "base/bulk_vector.h"
#include "kernels/backend/cpu_engines.h"
#include "kernels/pw/steps.h"

namespace rankmux::pw {

// Each step is complete when it returns. Threads share out its points, or the planes of an FFT.
class CpuSteps final : public Steps {
 public:
  explicit CpuSteps(const CpuContext& context)
      : pool_(context.pool), heartbeat_(context.heartbeat) {}

  // Calls work(i) for each i below `count` on all threads, unless an error has stuck.
  void ForEach(int count, const std::function<void(int)>& work);

  void* Allocate(size_t bytes) override;
  void Upload(std::span<const Copy> copies) override;
  void Download(std::span<const Copy> copies) override;
  void Fold(const Int3& size, std::span<const PlacedBox> boxes, double* grid) override;
  void Spread(const Int3& size, const double* grid, std::span<const PlacedBox> boxes) override;
  void Forward(const Int3& size, const double* grid, Complex* spectrum) override;
  void Backward(const Int3& size, Complex* spectrum, double* grid) override;
  void FillSpectrum(const WaveSum& sum, Complex* spectrum) override;
  void FillLists(const WaveSum& sum, const int32_t* entries, Complex* lists) override;
  absl::Status Wait() override { return status_; }

 private:
  template <class Work>
  void ForEachPoint(const Int3& size, Work work);

  hwy::ThreadPool& pool_;
  Heartbeat& heartbeat_;
  std::vector<BulkVector<Complex>> memory_;
  absl::Status status_;
};

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_CPU_STEPS_H_
