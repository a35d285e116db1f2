// Whole matrices on the host, and the textbook's loops over them. For the reference and for tests.

#ifndef RANKMUX_KERNELS_DENSE_PLAIN_H_
#define RANKMUX_KERNELS_DENSE_PLAIN_H_

#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/dense/call.h"

namespace rankmux::dense {

struct PlainMatrix {
  using Complex = std::complex<double>;

  static PlainMatrix Identity(int size);

  // All that the parts stand for, before the matrix's op.
  static PlainMatrix Of(const Matrix& matrix, bool is_complex);

  PlainMatrix(int rows, int columns)
      : rows(rows), columns(columns), values(static_cast<size_t>(rows) * columns) {}

  Complex& operator()(int64_t i, int64_t j) { return values[j * rows + i]; }
  Complex operator()(int64_t i, int64_t j) const { return values[j * rows + i]; }

  // Fills the parts with as many columns as they have.
  void WriteTo(const Matrix& matrix, bool is_complex) const;

  bool IsFinite() const;
  PlainMatrix After(MatrixOp op) const;
  PlainMatrix operator*(const PlainMatrix& right) const;

  // The inverse of a triangular matrix.
  PlainMatrix Inverse(bool is_lower) const;

  // The upper U for which this is U^H U, if it is positive definite.
  std::optional<PlainMatrix> Factor() const;

  // Of a Hermitian matrix, by Jacobi's rotations.
  PlainMatrix Eigenvectors(std::vector<double>& ascending_eigenvalues) const;

  int rows, columns;
  std::vector<Complex> values;
};

}  // namespace rankmux::dense

#endif  // RANKMUX_KERNELS_DENSE_PLAIN_H_
