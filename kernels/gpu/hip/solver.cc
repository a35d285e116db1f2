// linear_algebra.h with rocSOLVER, which works with the handle of rocBLAS and its workspace.

#include <array>

#include "base/status.h"
#include "kernels/gpu/linear_algebra.h"
#include "kernels/gpu/vendor_blas.h"
#include "kernels/gpu/vendor_libraries.h"

namespace rankmux::gpu {
namespace {

constexpr int kWithVectors = 211;

struct Functions {
  using Potrf = int(void* handle, int fill, int n, double* a, int lda, int* info);
  using Syevd = int(void* handle, int vectors, int fill, int n, double* a, int lda,
                    double* eigenvalues, double* off_diagonal, int* info);

  static const auto& Get() { return FunctionsOf<Functions>(Library::kSolver); }

  void FindIn(auto find) {
    find("rocsolver_dpotrf", potrf[0]);
    find("rocsolver_zpotrf", potrf[1]);
    find("rocsolver_dsyevd", syevd[0]);
    find("rocsolver_zheevd", syevd[1]);
  }

  std::array<Potrf*, 2> potrf;  // Real and complex.
  std::array<Syevd*, 2> syevd;
};

class RocmLinearAlgebra final : public VendorBlas {
 public:
  using VendorBlas::VendorBlas;

  absl::Status Factorise(const Problem& problem) override {
    RETURN_IF_ERROR(Functions::Get().status());
    RETURN_IF_ERROR(OpenBlas());
    const MatrixView& a = problem.matrix;
    const int result = Functions::Get()->potrf[a.width() - 1](
        blas_, FillOf(/*is_lower=*/true), a.rows, a.data, a.pitch, problem.info);
    return StatusOf(Library::kSolver, result, "Cholesky's factorisation");
  }

  absl::Status Diagonalise(const Problem& problem, double* eigenvalues) override {
    RETURN_IF_ERROR(Functions::Get().status());
    RETURN_IF_ERROR(OpenBlas());
    const MatrixView& a = problem.matrix;
    auto* off_diagonal = static_cast<double*>(problem.allocate(a.rows * sizeof(double)));
    if (off_diagonal == nullptr) return absl::OkStatus();
    const int result = Functions::Get()->syevd[a.width() - 1](
        blas_, kWithVectors, FillOf(/*is_lower=*/true), a.rows, a.data, a.pitch, eigenvalues,
        off_diagonal, problem.info);
    return StatusOf(Library::kSolver, result, "an eigenproblem");
  }
};

}  // namespace

std::unique_ptr<LinearAlgebra> NewLinearAlgebra(Stream& stream) {
  return std::make_unique<RocmLinearAlgebra>(stream);
}

}  // namespace rankmux::gpu
