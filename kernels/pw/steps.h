#ifndef RANKMUX_KERNELS_PW_STEPS_H_
#define RANKMUX_KERNELS_PW_STEPS_H_

#include <cstdint>
#include <set>
#include <span>

#include "kernels/backend/memory_steps.h"
#include "kernels/pw/points.h"

namespace rankmux::pw {

// The elementary steps of one call, as the CPU and the GPU each implement them. All pointers are of
// the device's memory.
class Steps : public MemorySteps {
 public:
  // See FoldAt and SpreadAt.
  virtual void Fold(const Int3& size, std::span<const PlacedBox> boxes, double* grid) = 0;
  virtual void Spread(const Int3& size, const double* grid, std::span<const PlacedBox> boxes) = 0;

  // Announces FFTs of several sizes, so that their plans can be made together.
  virtual void ExpectFfts(const std::set<Int3>& /*sizes*/) {}

  // FFTs without a normalising factor. Backward destroys the spectrum.
  virtual void Forward(const Int3& size, const double* grid, Complex* spectrum) = 0;
  virtual void Backward(const Int3& size, Complex* spectrum, double* grid) = 0;

  // See WaveSum::InSpectrum and ListAt.
  virtual void FillSpectrum(const WaveSum& sum, Complex* spectrum) = 0;
  virtual void FillLists(const WaveSum& sum, const int32_t* entries, Complex* lists) = 0;
};

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_STEPS_H_
