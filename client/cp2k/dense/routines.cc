#include "client/cp2k/dense/routines.h"

#include <algorithm>
#include <utility>

namespace rankmux::cp2k::dense {
namespace {

// The arguments of trmm and trsm.
void ReadTriangularCall(Arguments& in) {
  Call& call = in.call;
  call.is_on_right = in.IsOnRight();
  const bool is_lower = in.IsLower();
  const auto op = in.Op();
  const auto form = in.Diagonal();
  const int m = in.Integer(), n = in.Integer();
  call.alpha = in.Scalar();
  call.a = in.Square(call.is_on_right ? n : m, form, is_lower, op);
  call.c = in.General(m, n);
}

// The last arguments of a routine that overwrites a triangle.
void ReadTriangle(Arguments& in, rankmux_v1_DenseRoutine routine, rankmux_v1_DenseForm form,
                  bool is_lower) {
  in.call.routine = routine;
  in.call.c = in.Square(in.Integer(), form, is_lower);
  in.info = in.Pointer<int>();
}

std::span<double> ReadEigenvalues(Arguments& in, int count) {
  in.call.routine = rankmux_v1_DENSE_ROUTINE_DIAGONALISE;
  return {in.Pointer<double>(), static_cast<size_t>(std::max(count, 0))};
}

}  // namespace

void ReadGemm(Arguments& in) {
  const auto op_a = in.Op(), op_b = in.Op();
  const int m = in.Integer(), n = in.Integer(), k = in.Integer();
  in.call.alpha = in.Scalar();
  in.call.a = in.General(m, k, op_a);
  in.call.b = in.General(k, n, op_b);
  in.call.beta = in.Scalar();
  in.call.c = in.General(m, n);
}

void ReadSymm(Arguments& in) {
  const bool is_on_right = in.IsOnRight(), is_lower = in.IsLower();
  const int m = in.Integer(), n = in.Integer();
  in.call.alpha = in.Scalar();
  in.call.a = in.Square(is_on_right ? n : m, kHermitian, is_lower);
  in.call.b = in.General(m, n);
  in.call.beta = in.Scalar();
  in.call.c = in.General(m, n);
  if (is_on_right) std::swap(in.call.a, in.call.b);
}

void ReadSyrk(Arguments& in) {
  const bool is_lower = in.IsLower();
  const auto op = in.Op();
  const int n = in.Integer(), k = in.Integer();
  in.call.alpha = in.Scalar();
  in.call.a = in.call.b = in.General(n, k, op);
  in.call.b.op = op == kNoOp ? kTranspose : kNoOp;
  in.call.beta = in.Scalar();
  in.call.c = in.Square(n, kHermitian, is_lower);
}

void ReadTrmm(Arguments& in) {
  ReadTriangularCall(in);
  in.call.b = in.call.c;
  if (std::exchange(in.call.is_on_right, false)) std::swap(in.call.a, in.call.b);
}

void ReadTrsm(Arguments& in) {
  ReadTriangularCall(in);
  in.call.routine = rankmux_v1_DENSE_ROUTINE_SOLVE;
}

void ReadPotrf(Arguments& in) {
  ReadTriangle(in, rankmux_v1_DENSE_ROUTINE_FACTORISE, kHermitian, in.IsLower());
}

void ReadPotri(Arguments& in) {
  ReadTriangle(in, rankmux_v1_DENSE_ROUTINE_INVERT_FACTORED, kTriangular, in.IsLower());
}

void ReadTrtri(Arguments& in) {
  const bool is_lower = in.IsLower();
  ReadTriangle(in, rankmux_v1_DENSE_ROUTINE_INVERT_TRIANGLE, in.Diagonal(), is_lower);
}

void ReadSygst(Arguments& in) {
  in.Require(in.Integer() == 1);  // The problem is A x = lambda B x.
  const bool is_lower = in.IsLower();
  const int n = in.Integer();
  in.call.routine = rankmux_v1_DENSE_ROUTINE_REDUCE;
  in.call.c = in.Square(n, kHermitian, is_lower);
  in.call.a = in.Square(n, kTriangular, is_lower);
  in.scale = in.Pointer<double>();
  in.info = in.Pointer<int>();
}

void ReadSyevd(Arguments& in) {
  in.Letter("V");
  const bool is_lower = in.IsLower();
  const int n = in.Integer();
  in.call.a = in.Square(n, kHermitian, is_lower);
  in.call.eigenvalues = ReadEigenvalues(in, n);
  in.call.c = in.is_distributed() ? in.General(n, n) : in.call.a;
  in.call.c.form = kGeneral;
  for (int workspace = 0; workspace < (in.is_complex() ? 3 : 2); ++workspace) {
    in.Pointer<void>();
    in.has_no_work |= in.Integer() == -1;
  }
  in.info = in.Pointer<int>();
}

void ReadElpa(Arguments& in) {
  const int n = in.Integer(), count = in.Integer();
  in.Require(count <= n);
  in.call.a = in.Square(n, kHermitian, /*is_lower=*/false);
  in.call.c = in.General(n, count);
  in.call.eigenvalues = ReadEigenvalues(in, count);
}

}  // namespace rankmux::cp2k::dense
