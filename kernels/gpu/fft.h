#ifndef RANKMUX_KERNELS_GPU_FFT_H_
#define RANKMUX_KERNELS_GPU_FFT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>

#include "absl/status/statusor.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

// A plan of the vendor's library for the FFT of a real grid, with the layouts of
// kernels/backend/host_fft.h. Every runtime but OpenCL implements it.
class Fft {
 public:
  enum class Direction : uint8_t { kForward, kBackward };

  struct Shape {
    bool operator==(const Shape&) const = default;

    std::array<int32_t, 3> size;
    Direction direction;
  };

  // Plans are slow to make, so all workers share them. The caller has this one to itself, and must
  // keep it until its work has ended. Fails with kUnimplemented if the library is not installed.
  static absl::StatusOr<std::shared_ptr<Fft>> Borrow(const Shape& shape);

  // Makes the plans that these sizes lack, in both directions and all at once: the library may
  // compile kernels for a tenth of a second for each. Errors are left for Borrow to report.
  static void PlanAhead(const std::set<std::array<int32_t, 3>>& sizes);

  virtual ~Fft() = default;

  const Shape& shape() const { return shape_; }
  virtual size_t work_bytes() const = 0;

  // `from` and `to` must not overlap. The backward direction destroys `from`.
  virtual void Run(Stream& stream, const void* from, void* to, void* work_area) = 0;

 protected:
  explicit Fft(const Shape& shape) : shape_(shape) {}

 private:
  const Shape shape_;
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_FFT_H_
