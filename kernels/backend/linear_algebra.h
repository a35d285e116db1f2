// The four routines of BLAS and LAPACK from which all dense work is composed.

#ifndef RANKMUX_KERNELS_BACKEND_LINEAR_ALGEBRA_H_
#define RANKMUX_KERNELS_BACKEND_LINEAR_ALGEBRA_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "absl/status/status.h"

namespace rankmux {

// A column-major matrix in the back end's memory. A complex element is two doubles.
struct MatrixView {
  constexpr int width() const { return is_complex ? 2 : 1; }
  constexpr double* At(int64_t row, int64_t column) const {
    return data + (column * pitch + row) * width();
  }

  double* data = nullptr;
  int32_t rows = 0, columns = 0;
  int32_t pitch = 0;  // Elements from one column to the next.
  bool is_complex = false;
};

enum class MatrixOp : uint8_t { kNone, kTranspose, kAdjoint };

// For one thread. On a GPU each method only queues its work, and fails with kUnimplemented if the
// library is not installed.
class LinearAlgebra {
 public:
  // c = alpha op(a) op(b) + beta c. If beta is zero, c is not read.
  struct Gemm {
    int32_t inner() const { return op_a == MatrixOp::kNone ? a.columns : a.rows; }

    MatrixView a, b, c;
    MatrixOp op_a = MatrixOp::kNone, op_b = MatrixOp::kNone;
    std::complex<double> alpha = 1, beta = 0;
  };

  // c = alpha op(a)^-1 c, or alpha c op(a)^-1, for a triangular a.
  struct Trsm {
    MatrixView a, c;
    bool is_lower = false, is_on_right = false;
    MatrixOp op = MatrixOp::kNone;
    std::complex<double> alpha = 1;
  };

  // A Hermitian matrix. A solver reads its lower triangle, and overwrites it.
  struct Problem {
    MatrixView matrix;
    int32_t* info;  // In the back end's memory. It becomes nonzero if there is no solution.

    // Gives memory that lasts until the work has ended. Given null, the solver does nothing.
    std::function<void*(size_t bytes)> allocate;
  };

  virtual ~LinearAlgebra() = default;

  virtual absl::Status Multiply(const Gemm& call) = 0;
  virtual absl::Status Solve(const Trsm& call) = 0;

  // Leaves Cholesky's factor in the triangle.
  virtual absl::Status Factorise(const Problem& problem) = 0;

  // Leaves the eigenvectors in the matrix. The eigenvalues ascend.
  virtual absl::Status Diagonalise(const Problem& problem, double* eigenvalues) = 0;
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_LINEAR_ALGEBRA_H_
