#include "kernels/dense/random_call.h"

#include <cmath>
#include <utility>

#include "base/status.h"
#include "kernels/dense/plain.h"

namespace rankmux::dense {

RandomCall::RandomCall(Routine routine, bool is_complex, int size, uint32_t seed)
    : call{routine, is_complex}, random_(seed) {
  const int n = size - Draw(size / 2 + 1), other = 1 + Draw(n);
  switch (routine) {
    case Routine::kMultiply:
      MakeProduct(size);
      break;
    case Routine::kSolve:
      call.alpha = DrawValue();
      call.is_on_right = Draw(2) == 0;
      call.a.form = DrawTriangular();
      call.a = Make(n, n, call.a.form, DrawOp());
      call.c = call.is_on_right ? Make(other, n, Form::kGeneral) : Make(n, other, Form::kGeneral);
      break;
    case Routine::kInvertTriangle:
      call.c = Make(n, n, DrawTriangular());
      break;
    case Routine::kInvertFactored:
      call.c = Make(n, n, Form::kTriangular);
      break;
    case Routine::kReduce:
      call.a = Make(n, n, Form::kTriangular);
      [[fallthrough]];
    case Routine::kFactorise:
      call.c = Make(n, n, Form::kHermitian);
      break;
    case Routine::kDiagonalise:
      call.a = Make(n, n, Form::kHermitian);
      call.c = Make(n, other, Form::kGeneral, MatrixOp::kNone, /*is_read=*/false);
      call.eigenvalues = values_.emplace_back(other);
  }
}

void RandomCall::MakeProduct(int size) {
  const bool is_square = Draw(2) == 0;
  const auto side = [&] { return is_square ? size : size - Draw(size); };
  const auto form = [&] { return is_square ? static_cast<Form>(Draw(4)) : Form::kGeneral; };
  const int m = side(), k = side(), n = side();
  const Form of_a = form(), of_b = form();
  call.alpha = DrawValue();
  call.beta = Draw(2) == 0 ? 0 : DrawValue();
  call.a = Make(m, k, of_a, DrawOp());
  call.b = Make(k, n, of_b, DrawOp());
  if (is_square && Draw(3) == 0) {
    call.b = call.a;
    call.b.op = DrawOp();
  }
  const Form of_c = form() == Form::kHermitian ? Form::kHermitian : Form::kGeneral;
  call.c = Make(m, n, of_c, MatrixOp::kNone, call.reads_c());
}

std::complex<double> RandomCall::DrawValue() {
  std::uniform_real_distribution<double> uniform(-1, 1);
  return {uniform(random_), call.is_complex ? uniform(random_) : 0};
}

CyclicAxis RandomCall::DrawAxis(int size) {
  CyclicAxis axis = {size, 1 + Draw(Draw(4) == 0 ? 2 * size : 8), 1 + Draw(4)};
  axis.offset = Draw(axis.cycle());
  return axis;
}

// A square form has a dominant diagonal, whose elements lie well apart.
Matrix RandomCall::Make(int rows, int columns, Form form, MatrixOp op, bool is_read) {
  if (op != MatrixOp::kNone) std::swap(rows, columns);
  Matrix matrix = {DrawAxis(rows), DrawAxis(columns), {}, form, Draw(2) == 0, op};
  for (int p = 0; p < matrix.rows.owners; ++p) {
    for (int q = 0; q < matrix.columns.owners; ++q) {
      matrix.parts.emplace_back(values_.emplace_back(
          static_cast<size_t>(call.width()) * matrix.rows.CountOf(p) * matrix.columns.CountOf(q)));
    }
  }
  PlainMatrix whole(rows, columns);
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) {
      std::complex<double>& value = whole(i, j) = DrawValue();
      if (form != Form::kGeneral) value /= rows;
      if (form != Form::kGeneral && i == j) value += 2 + 4.0 * i / std::sqrt(rows);
      if (form == Form::kHermitian && i == j) value.imag(NAN);
      const bool is_outside = form != Form::kGeneral && (matrix.is_lower ? i < j : i > j);
      if (!is_read || is_outside || (form == Form::kUnitTriangular && i == j)) value = NAN;
    }
  }
  whole.WriteTo(matrix, call.is_complex);
  return matrix;
}

absl::StatusOr<std::vector<std::vector<double>>> RandomCall::Run(Engine& engine) const {
  RETURN_IF_ERROR(Check(call));
  ASSIGN_OR_RETURN(const Outcome outcome, engine.Run(call));
  if (outcome != Outcome::kDone) return absl::InternalError("it finds no solution");
  Matrix defined = call.c;
  if (defined.form != Form::kGeneral) defined.form = Form::kTriangular;
  std::vector<double> values;
  for (std::complex<double> value : PlainMatrix::Of(defined, call.is_complex).values) {
    if (call.routine == Routine::kDiagonalise) value = std::norm(value);
    values.insert(values.end(), {value.real(), value.imag()});
  }
  return std::vector<std::vector<double>>{std::move(values),
                                          {call.eigenvalues.begin(), call.eigenvalues.end()}};
}

}  // namespace rankmux::dense
