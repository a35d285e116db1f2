#ifndef RANKMUX_CLIENT_CP2K_DENSE_MATRIX_H_
#define RANKMUX_CLIENT_CP2K_DENSE_MATRIX_H_

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/block_cyclic.h"
#include "client/core/channel.h"

namespace rankmux::cp2k::dense {

using Complex = std::complex<double>;

// The forms and ops of proto/dense.proto.
inline constexpr auto kGeneral = rankmux_v1_DENSE_FORM_GENERAL;
inline constexpr auto kTriangular = rankmux_v1_DENSE_FORM_TRIANGULAR;
inline constexpr auto kUnitTriangular = rankmux_v1_DENSE_FORM_UNIT_TRIANGULAR;
inline constexpr auto kHermitian = rankmux_v1_DENSE_FORM_HERMITIAN;
inline constexpr auto kNoOp = rankmux_v1_DENSE_OP_NONE;
inline constexpr auto kTranspose = rankmux_v1_DENSE_OP_TRANSPOSE;
inline constexpr auto kAdjoint = rankmux_v1_DENSE_OP_ADJOINT;

// A distributed matrix, and a view of this rank's part of it.
struct Matrix {
  // Those local rows of a column that the form stores.
  struct Rows {
    int32_t begin, end;
  };

  bool exists() const { return rows.size > 0; }
  double elements() const { return 1.0 * rows.size * columns.size; }
  int32_t local_rows() const { return rows.CountOf(own_row); }
  int32_t local_columns() const { return columns.CountOf(own_column); }
  size_t local_values() const { return size_t{1} * width * local_rows() * local_columns(); }

  Rows StoredRows(int32_t local_column) const;
  std::span<double> StoredValues(int32_t local_column) const;

  // The same matrix in other memory, without gaps.
  Matrix At(double* packed) const;

  // Whether both read the same elements of the same array in the same way.
  bool HasValuesOf(const Matrix& other) const;

  // Copies the stored elements. `to` is the same matrix in other memory.
  void CopyTo(const Matrix& to) const;

  CyclicAxis rows, columns;
  int32_t own_row = 0, own_column = 0;  // This rank among the owners.
  double* data = nullptr;
  int64_t pitch = 0;  // Elements from one local column to the next.
  int32_t width = 1;  // Doubles in an element.
  rankmux_v1_DenseForm form = kGeneral;
  bool is_lower = false;
  rankmux_v1_DenseOp op = kNoOp;
};

}  // namespace rankmux::cp2k::dense

#endif  // RANKMUX_CLIENT_CP2K_DENSE_MATRIX_H_
