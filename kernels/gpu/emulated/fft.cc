// fft.h for the emulator.

#include "kernels/gpu/fft.h"

#include <algorithm>
#include <complex>
#include <limits>

#include "kernels/backend/host_fft.h"

namespace rankmux::gpu {
namespace {

class EmulatedFft final : public Fft {
 public:
  explicit EmulatedFft(const Shape& shape) : Fft(shape) {}

  // It asks for a work area and spoils it, as a vendor's may.
  size_t work_bytes() const override { return shape().size[0] * sizeof(double); }

  void Run(Stream& stream, const void* from, void* to, void* work_area) override {
    using Complex = std::complex<double>;
    if (!stream.ok()) return;
    std::fill_n(static_cast<double*>(work_area), shape().size[0],
                std::numeric_limits<double>::quiet_NaN());
    const ParallelFor in_turn = [](int count, const std::function<void(int)>& work) {
      for (int i = 0; i < count; ++i) work(i);
    };
    if (shape().direction == Direction::kForward) {
      ForwardFft(shape().size, static_cast<const double*>(from), static_cast<Complex*>(to),
                 in_turn);
    } else {
      BackwardFft(shape().size, static_cast<Complex*>(const_cast<void*>(from)),
                  static_cast<double*>(to), in_turn);
    }
  }
};

}  // namespace

absl::StatusOr<std::shared_ptr<Fft>> Fft::Borrow(const Shape& shape) {
  return std::make_shared<EmulatedFft>(shape);
}

void Fft::PlanAhead(const std::set<std::array<int32_t, 3>>& /*sizes*/) {}

}  // namespace rankmux::gpu
