#include "kernels/dense/call.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/status.h"

namespace rankmux::dense {
namespace {

absl::Status CheckAxis(const char* name, const char* which, const CyclicAxis& axis) {
  if (axis.size < 1 || axis.size > CyclicAxis::kMaxSize)
    return Invalid("%s has %d %s, outside 1..%d", name, axis.size, which, CyclicAxis::kMaxSize);
  if (axis.owners < 1 || axis.block < 1 || axis.block > CyclicAxis::kMaxCycle / axis.owners) {
    return Invalid("%s.%s has %d owners of blocks of %d, and their product must be in 1..%d", name,
                   which, axis.owners, axis.block, CyclicAxis::kMaxCycle);
  }
  if (axis.offset < 0 || axis.offset >= axis.cycle())
    return Invalid("%s.%s.offset is %d, outside 0..%d", name, which, axis.offset, axis.cycle() - 1);
  return absl::OkStatus();
}

absl::Status CheckParts(const char* name, const Matrix& matrix, int width) {
  const int64_t count = int64_t{matrix.rows.owners} * matrix.columns.owners;
  if (count > kMaxParts)
    return Invalid("%s has %d owners, and the limit is %d", name, count, kMaxParts);
  if (std::ssize(matrix.parts) != count)
    return Invalid("%s has %d parts, for %d owners", name, matrix.parts.size(), count);
  for (int i = 0; i < count; ++i) {
    const int64_t wanted = int64_t{width} * matrix.rows.CountOf(i / matrix.columns.owners) *
                           matrix.columns.CountOf(i % matrix.columns.owners);
    if (std::ssize(matrix.parts[i]) != wanted)
      return Invalid("part %d of %s has %d values, and needs %d", i, name, matrix.parts[i].size(),
                     wanted);
  }
  return absl::OkStatus();
}

class Checker {
 public:
  explicit Checker(const Call& call) : call_(call) {}

  absl::Status CheckOperands() {
    using enum Form;
    const auto any = {kGeneral, kTriangular, kUnitTriangular, kHermitian};
    const auto triangular = {kTriangular, kUnitTriangular};
    const std::initializer_list<Form> absent;
    switch (call_.routine) {
      case Routine::kMultiply:
        return CheckForms(any, any, {kGeneral, kHermitian});
      case Routine::kSolve:
        return CheckForms(triangular, absent, {kGeneral});
      case Routine::kFactorise:
        return CheckForms(absent, absent, {kHermitian});
      case Routine::kInvertTriangle:
        return CheckForms(absent, absent, triangular);
      case Routine::kInvertFactored:
        return CheckForms(absent, absent, {kTriangular});
      case Routine::kReduce:
        return CheckForms({kTriangular}, absent, {kHermitian});
      case Routine::kDiagonalise:
        return CheckForms({kHermitian}, absent, {kGeneral});
    }
    return Invalid("the routine is unknown");
  }

  absl::Status CheckSizes() const {
    const auto [a_rows, a_columns] = SidesOf(call_.a);
    const auto [b_rows, b_columns] = SidesOf(call_.b);
    const auto [c_rows, c_columns] = SidesOf(call_.c);
    bool fit = a_rows == 0 || a_rows == c_rows;
    if (call_.routine == Routine::kMultiply) fit &= a_columns == b_rows && b_columns == c_columns;
    if (call_.routine == Routine::kSolve && call_.is_on_right) fit = a_rows == c_columns;
    if (call_.routine == Routine::kDiagonalise) fit &= c_columns <= c_rows;
    if (!fit) {
      return Invalid("op(a) is %d x %d, op(b) %d x %d and c %d x %d, which do not fit together",
                     a_rows, a_columns, b_rows, b_columns, c_rows, c_columns);
    }
    const int wanted = call_.routine == Routine::kDiagonalise ? c_columns : 0;
    if (std::ssize(call_.eigenvalues) != wanted)
      return Invalid("eigenvalues has %d values, and needs %d", call_.eigenvalues.size(), wanted);
    return absl::OkStatus();
  }

 private:
  using Forms = std::initializer_list<Form>;

  static std::pair<int32_t, int32_t> SidesOf(const Matrix& matrix) {
    if (matrix.op == MatrixOp::kNone) return {matrix.rows.size, matrix.columns.size};
    return {matrix.columns.size, matrix.rows.size};
  }

  absl::Status CheckForms(Forms a, Forms b, Forms c) const {
    RETURN_IF_ERROR(CheckMatrix("a", call_.a, a));
    RETURN_IF_ERROR(CheckMatrix("b", call_.b, b));
    return CheckMatrix("c", call_.c, c);
  }

  absl::Status CheckMatrix(const char* name, const Matrix& matrix, Forms allowed) const {
    if (allowed.size() == 0) {
      const bool is_absent =
          matrix.rows.size == 0 && matrix.columns.size == 0 && matrix.parts.empty();
      return is_absent ? absl::OkStatus() : Invalid("this routine takes no %s", name);
    }
    RETURN_IF_ERROR(CheckAxis(name, "rows", matrix.rows));
    RETURN_IF_ERROR(CheckAxis(name, "columns", matrix.columns));
    if (matrix.elements() > kMaxElements)
      return Invalid("%s has %d elements, and the limit is %d", name, matrix.elements(),
                     kMaxElements);
    if (std::ranges::count(allowed, matrix.form) == 0)
      return Invalid("this routine takes no %s of form %d", name, static_cast<int>(matrix.form));
    if (matrix.form != Form::kGeneral && matrix.rows.size != matrix.columns.size)
      return Invalid("%s is %d x %d, and its form is square", name, matrix.rows.size,
                     matrix.columns.size);
    const bool is_result = &matrix == &call_.c;
    const bool takes_op = call_.routine == Routine::kMultiply || call_.routine == Routine::kSolve;
    if (matrix.op != MatrixOp::kNone && (is_result || !takes_op))
      return Invalid("this routine takes no op on %s", name);
    if (matrix.parts.empty() && !is_result) return absl::OkStatus();
    return CheckParts(name, matrix, call_.width());
  }

  const Call& call_;
};

}  // namespace

bool Matrix::HasValuesOf(const Matrix& other) const {
  return rows == other.rows && columns == other.columns && form == other.form &&
         is_lower == other.is_lower && gathered == other.gathered &&
         std::ranges::equal(parts, other.parts, {}, &std::span<double>::data,
                            &std::span<double>::data);
}

absl::Status Check(const Call& call) {
  if (!call.is_complex && (call.alpha.imag() != 0 || call.beta.imag() != 0))
    return Invalid("alpha or beta is complex, and the matrices are real");
  Checker checker(call);
  RETURN_IF_ERROR(checker.CheckOperands());
  return checker.CheckSizes();
}

}  // namespace rankmux::dense
