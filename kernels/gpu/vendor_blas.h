#ifndef RANKMUX_KERNELS_GPU_VENDOR_BLAS_H_
#define RANKMUX_KERNELS_GPU_VENDOR_BLAS_H_

#include "absl/status/statusor.h"
#include "kernels/backend/linear_algebra.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

// The half of LinearAlgebra that cuBLAS or rocBLAS does. Both give the same bits on every run, as
// long as each stream has a handle of its own and atomic operations are off.
class VendorBlas : public LinearAlgebra {
 public:
  explicit VendorBlas(Stream& stream) : stream_(stream) {}
  ~VendorBlas() override;
  VendorBlas(const VendorBlas&) = delete;
  VendorBlas& operator=(const VendorBlas&) = delete;

  absl::Status Multiply(const Gemm& call) final;
  absl::Status Solve(const Trsm& call) final;

 protected:
  // The library's constant for a triangle.
  static int FillOf(bool is_lower);

  // Makes `blas_`, unless it is there.
  absl::Status OpenBlas();

  Stream& stream_;
  void* blas_ = nullptr;
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_VENDOR_BLAS_H_
