#include "kernels/backend/host_linear_algebra.h"

#define LAPACK_COMPLEX_CPP
#define HAVE_LAPACK_CONFIG_H
#include <cblas.h>
#include <lapacke.h>

namespace rankmux {
namespace {

CBLAS_TRANSPOSE OpOf(MatrixOp op) {
  return op == MatrixOp::kNone        ? CblasNoTrans
         : op == MatrixOp::kTranspose ? CblasTrans
                                      : CblasConjTrans;
}

std::complex<double>* ComplexData(const MatrixView& matrix) {
  return reinterpret_cast<std::complex<double>*>(matrix.data);
}

class HostLinearAlgebra final : public LinearAlgebra {
  absl::Status Multiply(const Gemm& call) override {
    const auto run = [&](auto gemm, auto scale, auto scale_of_c) {
      gemm(CblasColMajor, OpOf(call.op_a), OpOf(call.op_b), call.c.rows, call.c.columns,
           call.inner(), scale, call.a.data, call.a.pitch, call.b.data, call.b.pitch, scale_of_c,
           call.c.data, call.c.pitch);
    };
    call.c.is_complex ? run(cblas_zgemm, &call.alpha, &call.beta)
                      : run(cblas_dgemm, call.alpha.real(), call.beta.real());
    return absl::OkStatus();
  }

  absl::Status Solve(const Trsm& call) override {
    const auto run = [&](auto trsm, auto scale) {
      trsm(CblasColMajor, call.is_on_right ? CblasRight : CblasLeft,
           call.is_lower ? CblasLower : CblasUpper, OpOf(call.op), CblasNonUnit, call.c.rows,
           call.c.columns, scale, call.a.data, call.a.pitch, call.c.data, call.c.pitch);
    };
    call.c.is_complex ? run(cblas_ztrsm, &call.alpha) : run(cblas_dtrsm, call.alpha.real());
    return absl::OkStatus();
  }

  absl::Status Factorise(const Problem& problem) override {
    const MatrixView& a = problem.matrix;
    *problem.info = a.is_complex
                        ? LAPACKE_zpotrf(LAPACK_COL_MAJOR, 'L', a.rows, ComplexData(a), a.pitch)
                        : LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', a.rows, a.data, a.pitch);
    return absl::OkStatus();
  }

  absl::Status Diagonalise(const Problem& problem, double* eigenvalues) override {
    constexpr int kMaxSize = 32'000;  // LAPACK counts its workspace in 32 bits.
    const MatrixView& a = problem.matrix;
    if (a.rows > kMaxSize) return absl::ResourceExhaustedError("LAPACK's workspace is too large");
    const auto run = [&](auto solver, auto* data) {
      return solver(LAPACK_COL_MAJOR, 'V', 'L', a.rows, data, a.pitch, eigenvalues);
    };
    *problem.info =
        a.is_complex ? run(LAPACKE_zheevd, ComplexData(a)) : run(LAPACKE_dsyevd, a.data);
    if (*problem.info != LAPACK_WORK_MEMORY_ERROR) return absl::OkStatus();
    return absl::ResourceExhaustedError("the daemon has no host memory for LAPACK's workspace");
  }
};

}  // namespace

std::unique_ptr<LinearAlgebra> NewHostLinearAlgebra() {
  return std::make_unique<HostLinearAlgebra>();
}

}  // namespace rankmux
