// cuBLAS and rocBLAS take the same arguments, and differ in their names and constants.

#include "kernels/gpu/vendor_blas.h"

#include <array>

#include "base/status.h"
#include "kernels/gpu/vendor.h"
#include "kernels/gpu/vendor_libraries.h"

namespace rankmux::gpu {
namespace {

#if defined(__HIP_PLATFORM_AMD__)
constexpr int kNoOp = 111, kUpper = 121, kLower = 122, kNonUnit = 131, kLeft = 141, kRight = 142;
constexpr std::array kNames = {"rocblas_create_handle", "rocblas_destroy_handle",
                               "rocblas_set_stream",    "rocblas_set_atomics_mode",
                               "rocblas_dgemm",         "rocblas_zgemm",
                               "rocblas_dtrsm",         "rocblas_ztrsm"};
#else
constexpr int kNoOp = 0, kUpper = 1, kLower = 0, kNonUnit = 0, kLeft = 0, kRight = 1;
constexpr std::array kNames = {"cublasCreate_v2",      "cublasDestroy_v2", "cublasSetStream_v2",
                               "cublasSetAtomicsMode", "cublasDgemm_v2",   "cublasZgemm_v2",
                               "cublasDtrsm_v2",       "cublasZtrsm_v2"};
#endif
constexpr int kNoAtomics = 0;

int OpOf(MatrixOp op) { return kNoOp + static_cast<int>(op); }

// The libraries align their complex type, and a real routine reads only its first half.
struct alignas(16) Scalar {
  std::complex<double> value;
};

struct Functions {
  using Gemm = int(void* handle, int op_a, int op_b, int m, int n, int k, const Scalar* alpha,
                   const double* a, int lda, const double* b, int ldb, const Scalar* beta,
                   double* c, int ldc);
  using Trsm = int(void* handle, int side, int fill, int op, int diagonal, int m, int n,
                   const Scalar* alpha, const double* a, int lda, double* b, int ldb);

  static const auto& Get() { return FunctionsOf<Functions>(Library::kBlas); }

  void FindIn(auto find) {
    const auto* name = kNames.begin();
    const auto find_each = [&](auto*&... functions) { (find(*name++, functions), ...); };
    find_each(create, destroy, set_stream, set_atomics, gemm[0], gemm[1], trsm[0], trsm[1]);
  }

  int (*create)(void** handle);
  int (*destroy)(void* handle);
  int (*set_stream)(void* handle, RANKMUX_API(Stream_t));
  int (*set_atomics)(void* handle, int mode);
  std::array<Gemm*, 2> gemm;  // Real and complex.
  std::array<Trsm*, 2> trsm;
};

}  // namespace

VendorBlas::~VendorBlas() {
  if (blas_ != nullptr) Functions::Get()->destroy(blas_);
}

int VendorBlas::FillOf(bool is_lower) { return is_lower ? kLower : kUpper; }

absl::Status VendorBlas::OpenBlas() {
  if (blas_ != nullptr) return absl::OkStatus();
  const auto& blas = Functions::Get();
  RETURN_IF_ERROR(blas.status());
  UseDevice();
  void* handle = nullptr;
  RETURN_IF_ERROR(StatusOf(Library::kBlas, blas->create(&handle), "making a handle"));
  int result = blas->set_stream(handle, Native(stream_));
  if (result == 0) result = blas->set_atomics(handle, kNoAtomics);
  if (result != 0) blas->destroy(std::exchange(handle, nullptr));
  blas_ = handle;
  return StatusOf(Library::kBlas, result, "making a handle");
}

absl::Status VendorBlas::Multiply(const Gemm& call) {
  RETURN_IF_ERROR(OpenBlas());
  const Scalar alpha = {call.alpha}, beta = {call.beta};
  const int result = Functions::Get()->gemm[call.c.width() - 1](
      blas_, OpOf(call.op_a), OpOf(call.op_b), call.c.rows, call.c.columns, call.inner(), &alpha,
      call.a.data, call.a.pitch, call.b.data, call.b.pitch, &beta, call.c.data, call.c.pitch);
  return StatusOf(Library::kBlas, result, "a product");
}

absl::Status VendorBlas::Solve(const Trsm& call) {
  RETURN_IF_ERROR(OpenBlas());
  const Scalar alpha = {call.alpha};
  const int result = Functions::Get()->trsm[call.c.width() - 1](
      blas_, call.is_on_right ? kRight : kLeft, FillOf(call.is_lower), OpOf(call.op), kNonUnit,
      call.c.rows, call.c.columns, &alpha, call.a.data, call.a.pitch, call.c.data, call.c.pitch);
  return StatusOf(Library::kBlas, result, "a triangular solve");
}

}  // namespace rankmux::gpu
