#ifndef RANKMUX_KERNELS_PW_STEPS_H_
#define RANKMUX_KERNELS_PW_STEPS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "kernels/pw/points.h"

namespace rankmux::pw {

// The elementary steps of one call, as the CPU and the GPU each implement them. They take effect in
// the order given. The first error sticks: later steps are skipped, and Finish reports it. All
// pointers are of the device's memory.
class Steps {
 public:
  struct Copy {
    double* on_device;  // Null after an error.
    std::span<double> on_host;
  };

  virtual ~Steps() = default;

  // Valid while this object lives, and aligned for Complex. Null after an error.
  virtual void* Allocate(size_t bytes) = 0;

  virtual void Upload(std::span<const Copy> copies) = 0;
  virtual void Download(std::span<const Copy> copies) = 0;

  // See FoldAt and SpreadAt.
  virtual void Fold(const Int3& size, std::span<const PlacedBox> boxes, double* grid) = 0;
  virtual void Spread(const Int3& size, const double* grid, std::span<const PlacedBox> boxes) = 0;

  // FFTs without a normalising factor. Backward destroys the spectrum.
  virtual void Forward(const Int3& size, const double* grid, Complex* spectrum) = 0;
  virtual void Backward(const Int3& size, Complex* spectrum, double* grid) = 0;

  // See WaveSum::InSpectrum and ListAt.
  virtual void FillSpectrum(const WaveSum& sum, Complex* spectrum) = 0;
  virtual void FillLists(const WaveSum& sum, const int32_t* entries, Complex* lists) = 0;

  // Waits for all steps, and returns the error. No step may follow.
  virtual absl::Status Finish() = 0;
};

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_STEPS_H_
