// Moves one element between the parts of a matrix and its whole. The CPU and the GPU share this.

#ifndef RANKMUX_KERNELS_DENSE_ELEMENTS_H_
#define RANKMUX_KERNELS_DENSE_ELEMENTS_H_

#include <cstdint>
#include <limits>

#include "base/block_cyclic.h"
#include "kernels/backend/host_device.h"
#include "kernels/dense/call.h"

namespace rankmux::dense {

// The parts of a matrix end to end, in the back end's memory.
struct PackedParts {
  RANKMUX_HOST_DEVICE double* Start(int row_owner, int column_owner) const {
    return data + width * (int64_t{columns.CountBefore(column_owner)} * rows.size +
                           int64_t{rows.CountBefore(row_owner)} * columns.CountOf(column_owner));
  }

  RANKMUX_HOST_DEVICE double* At(int32_t row, int32_t column) const {
    const int p = rows.OwnerOf(row), q = columns.OwnerOf(column);
    return Start(p, q) + width * (int64_t{columns.CountBelow(column, q)} * rows.CountOf(p) +
                                  rows.CountBelow(row, p));
  }

  CyclicAxis rows, columns;
  int64_t width = 1;  // Doubles in an element.
  double* data = nullptr;
};

// Copies an element, and tells whether it is finite.
RANKMUX_HOST_DEVICE bool Store(double real, double imaginary, double* to, bool is_complex) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  to[0] = real;
  if (is_complex) to[1] = imaginary;
  return real >= -kLargest && real <= kLargest && imaginary >= -kLargest && imaginary <= kLargest;
}

// Fills `whole` with a window of a matrix, as its form defines it.
struct Gathering {
  // Returns whether the element is finite.
  RANKMUX_HOST_DEVICE bool Move(int32_t row, int32_t column) const {
    const int32_t above = diagonal + column - row;
    const bool is_stored = form == Form::kGeneral || (is_lower ? above <= 0 : above >= 0);
    double real = 0, imaginary = 0;
    if (form == Form::kUnitTriangular && above == 0) {
      real = 1;
    } else if (parts.data != nullptr && (is_stored || form == Form::kHermitian)) {
      const double* from = is_stored ? parts.At(row, column) : mirror.At(column, row);
      real = from[0];
      if (whole.is_complex && (form != Form::kHermitian || above != 0))
        imaginary = is_stored ? from[1] : -from[1];
    }
    return Store(real, imaginary, whole.At(row, column), whole.is_complex);
  }

  MatrixView whole;
  PackedParts parts;   // Without data they are zero.
  PackedParts mirror;  // For a Hermitian matrix: the window across the diagonal.
  Form form;
  bool is_lower;
  int32_t diagonal;  // The window's first column minus its first row.
};

// Copies every element of `whole` to the parts, whatever the matrix's form.
struct Scattering {
  RANKMUX_HOST_DEVICE bool Move(int32_t row, int32_t column) const {
    const double* from = as_adjoint ? whole.At(column, row) : whole.At(row, column);
    const double imaginary = whole.is_complex ? from[1] : 0;
    return Store(from[0], as_adjoint ? -imaginary : imaginary, parts.At(row, column),
                 whole.is_complex);
  }

  MatrixView whole;
  PackedParts parts;
  bool as_adjoint;  // For a square matrix.
};

}  // namespace rankmux::dense

#endif  // RANKMUX_KERNELS_DENSE_ELEMENTS_H_
