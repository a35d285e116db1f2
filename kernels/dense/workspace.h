#ifndef RANKMUX_KERNELS_DENSE_WORKSPACE_H_
#define RANKMUX_KERNELS_DENSE_WORKSPACE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/dense/engine.h"
#include "kernels/dense/steps.h"

namespace rankmux::dense {

// Some consecutive rows and columns of a matrix.
struct Window {
  static Window Of(const Matrix& matrix) { return {0, 0, matrix.rows.size, matrix.columns.size}; }

  bool operator==(const Window&) const = default;
  Window Transposed() const { return {column, row, columns, rows}; }

  int32_t row, column, rows, columns;
};

// Brings matrices between their parts on the host and their wholes in the back end's memory. Parts
// cross the bus as they are, into a buffer from which one kernel puts each element in its place.
class Workspace {
 public:
  enum class Buffer : uint8_t {
    // It must hold any window, and for a Hermitian matrix also its mirror image, unless that is the
    // same.
    kReused,
    kUsedOnce,  // It must hold all of those together.
  };

  Workspace(Steps& steps, bool is_complex, int64_t buffer_elements, Buffer use = Buffer::kReused);

  // Uninitialised.
  MatrixView NewMatrix(int32_t rows, int32_t columns);

  // `room` is from NewMatrix, and no smaller than the window. A matrix that has been gathered
  // before needs none, and is used where it lies.
  MatrixView Gather(const Matrix& matrix, const Window& window, const MatrixView& room);
  MatrixView Gather(const Matrix& matrix);

  MatrixView NewIdentity(int32_t size);

  void Scatter(const MatrixView& whole, const Matrix& matrix, const Window& window,
               bool as_adjoint = false);

  // For a solver of LinearAlgebra.
  LinearAlgebra::Problem ProblemOf(const MatrixView& matrix);

  // Waits for all steps so far.
  absl::StatusOr<Outcome> Wait();

 private:
  // Lists the copies between the window's parts on the host and in the buffer.
  std::vector<Steps::Copy> CopiesOf(const Matrix& matrix, const Window& window,
                                    const PackedParts& packed) const;
  PackedParts Pack(const Matrix& matrix, const Window& window);  // In the next part of the buffer.
  PackedParts Upload(const Matrix& matrix, const Window& window);
  void EndUseOfBuffer();

  Steps& steps_;
  const bool is_complex_;
  const int width_ = is_complex_ ? 2 : 1;
  double* const buffer_;
  const Buffer use_;
  int64_t used_elements_ = 0;

  // Two integers, which cross the bus as one double: whether a value is not finite, and a solver's
  // `info`.
  double* const flags_;
  double flags_on_host_ = 0;
};

}  // namespace rankmux::dense

#endif  // RANKMUX_KERNELS_DENSE_WORKSPACE_H_
