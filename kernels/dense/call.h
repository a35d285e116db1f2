// One operation on dense matrices, as docs/dense.md defines it.

#ifndef RANKMUX_KERNELS_DENSE_CALL_H_
#define RANKMUX_KERNELS_DENSE_CALL_H_

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "base/block_cyclic.h"
#include "kernels/backend/linear_algebra.h"

namespace rankmux::dense {

inline constexpr int64_t kMaxElements = int64_t{1} << 34;
inline constexpr int kMaxParts = 4096;

// What the stored elements stand for. Only a general matrix is read outside its triangle.
enum class Form : uint8_t { kGeneral, kTriangular, kUnitTriangular, kHermitian };

struct Matrix {
  int64_t elements() const { return int64_t{rows.size} * columns.size; }
  std::span<double> part(int row_owner, int column_owner) const {
    return parts[row_owner * columns.owners + column_owner];
  }
  bool HasValuesOf(const Matrix& other) const;  // In the same memory, whatever the op.

  CyclicAxis rows, columns;
  std::vector<std::span<double>> parts;  // In host memory, each column-major without gaps.
  Form form = Form::kGeneral;
  bool is_lower = false;
  MatrixOp op = MatrixOp::kNone;

  // In place of the parts of a or b: what Engine::Gather has made of them. Not for an eigenproblem,
  // which destroys its matrix.
  double* gathered = nullptr;
};

// Below, a factor is a triangular matrix U, or the adjoint of a lower one.
enum class Routine : uint8_t {
  kMultiply,        // c = alpha op(a) op(b) + beta c
  kSolve,           // c = alpha op(a)^-1 c, or alpha c op(a)^-1
  kFactorise,       // c becomes the factor for which U^H U is the old c.
  kInvertTriangle,  // c = c^-1
  kInvertFactored,  // c = (U^H U)^-1, where the old c is the factor.
  kReduce,          // c = U^-H c U^-1, where a is the factor.
  kDiagonalise,     // c and `eigenvalues` get the lowest eigenpairs of a.
};

struct Call {
  int width() const { return is_complex ? 2 : 1; }  // Doubles in an element.
  bool reads_c() const {
    return routine == Routine::kMultiply ? beta != 0.0 : routine != Routine::kDiagonalise;
  }

  Routine routine = Routine::kMultiply;
  bool is_complex = false;
  Matrix a, b, c;  // Those that the routine lacks have no rows.
  std::complex<double> alpha = 1, beta = 0;
  bool is_on_right = false;
  std::span<double> eigenvalues;
};

// Checks all that becomes an address. a and b may lack their parts, if they are to be `gathered`.
absl::Status Check(const Call& call);

}  // namespace rankmux::dense

#endif  // RANKMUX_KERNELS_DENSE_CALL_H_
