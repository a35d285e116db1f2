#ifndef RANKMUX_CLIENT_CP2K_DENSE_ARGUMENTS_H_
#define RANKMUX_CLIENT_CP2K_DENSE_ARGUMENTS_H_

#include <span>
#include <string_view>
#include <utility>

#include "client/cp2k/dense/call.h"

namespace rankmux::cp2k::dense {

// ScaLAPACK's description of a distributed array.
struct ArrayDescriptor {
  int type, context, rows, columns, row_block, column_block, first_row_owner, first_column_owner,
      pitch;
};

// Reads the arguments of a routine of BLAS or LAPACK in order, into a Call. Those of ScaLAPACK's
// are the same, but for how a matrix is given. Whatever is invalid is left to the original to
// report.
class Arguments {
 public:
  Arguments(std::span<void* const> pointers, bool is_distributed, bool is_complex)
      : rest_(pointers), is_distributed_(is_distributed), width_(is_complex ? 2 : 1) {}

  template <class T>
  T* Pointer() {
    return static_cast<T*>(std::exchange(rest_, rest_.subspan(1)).front());
  }
  int Integer() { return *Pointer<const int>(); }
  Complex Scalar();

  // The place of the next argument among these capitals, in either case.
  int Letter(std::string_view choices);
  bool IsLower() { return Letter("UL") == 1; }
  bool IsOnRight() { return Letter("LR") == 1; }
  rankmux_v1_DenseForm Diagonal() { return Letter("NU") == 1 ? kUnitTriangular : kTriangular; }
  rankmux_v1_DenseOp Op() { return static_cast<rankmux_v1_DenseOp>(Letter("NTC")); }

  // The sides are those after `op`.
  Matrix General(int rows, int columns, rankmux_v1_DenseOp op = kNoOp);
  Matrix Square(int size, rankmux_v1_DenseForm form, bool is_lower, rankmux_v1_DenseOp op = kNoOp);

  void Require(bool condition) { is_supported_ &= condition; }

  bool is_distributed() const { return is_distributed_; }
  bool is_complex() const { return width_ == 2; }
  bool is_supported() const { return is_supported_; }

  // Set for a query for the size of a workspace, and for a call on empty matrices.
  bool has_no_work = false;

  Call call;
  int* info = nullptr;      // If the routine has it, a served call sets it to zero.
  double* scale = nullptr;  // Likewise, to one.

 private:
  void Distribute(Matrix& matrix);

  std::span<void* const> rest_;
  const bool is_distributed_;
  const int width_;
  bool is_supported_ = true;
};

}  // namespace rankmux::cp2k::dense

#endif  // RANKMUX_CLIENT_CP2K_DENSE_ARGUMENTS_H_
