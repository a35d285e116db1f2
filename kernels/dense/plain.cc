#include "kernels/dense/plain.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rankmux::dense {
namespace {

using Complex = PlainMatrix::Complex;

// Calls visit(row, column, place) for each element. Walking the columns in order meets the elements
// of each part in order.
template <class Visit>
void ForEachStored(const Matrix& matrix, bool is_complex, Visit visit) {
  std::vector<size_t> used(matrix.parts.size());
  for (int j = 0; j < matrix.columns.size; ++j) {
    for (int i = 0; i < matrix.rows.size; ++i) {
      const int part = matrix.rows.OwnerOf(i) * matrix.columns.owners + matrix.columns.OwnerOf(j);
      visit(i, j, &matrix.parts[part][used[part]]);
      used[part] += is_complex ? 2 : 1;
    }
  }
}

// Applies the rotation that zeroes a(p, q) to both sides of `a`, and to the columns of `vectors`.
void Rotate(PlainMatrix& a, PlainMatrix& vectors, int p, int q) {
  const double size = std::abs(a(p, q));
  const double angle = std::atan(2 * size / (a(q, q).real() - a(p, p).real())) / 2;
  const double c = std::cos(angle);
  const Complex s = std::sin(angle) * a(p, q) / size;
  const auto turn = [c](Complex& x, Complex& y, Complex sine) {
    const Complex turned = c * x - std::conj(sine) * y;
    y = sine * x + c * y;
    x = turned;
  };
  for (int i = 0; i < a.rows; ++i) {
    turn(a(i, p), a(i, q), s);
    turn(vectors(i, p), vectors(i, q), s);
  }
  for (int j = 0; j < a.rows; ++j) turn(a(p, j), a(q, j), std::conj(s));
  a(p, q) = a(q, p) = 0;
}

}  // namespace

PlainMatrix PlainMatrix::Identity(int size) {
  PlainMatrix identity(size, size);
  for (int i = 0; i < size; ++i) identity(i, i) = 1;
  return identity;
}

PlainMatrix PlainMatrix::Of(const Matrix& matrix, bool is_complex) {
  PlainMatrix whole(matrix.rows.size, matrix.columns.size);
  if (const double* next = matrix.gathered) {
    for (Complex& value : whole.values) {
      value = {next[0], is_complex ? next[1] : 0};
      next += is_complex ? 2 : 1;
    }
    return whole;
  }
  ForEachStored(matrix, is_complex, [&](int i, int j, const double* place) {
    if (matrix.form != Form::kGeneral && (matrix.is_lower ? i < j : i > j)) return;
    whole(i, j) = {place[0], is_complex ? place[1] : 0};
    if (matrix.form == Form::kUnitTriangular && i == j) whole(i, i) = 1;
    if (matrix.form == Form::kHermitian) whole(j, i) = i == j ? place[0] : std::conj(whole(i, j));
  });
  return whole;
}

void PlainMatrix::WriteTo(const Matrix& matrix, bool is_complex) const {
  ForEachStored(matrix, is_complex, [&](int i, int j, double* place) {
    place[0] = (*this)(i, j).real();
    if (is_complex) place[1] = (*this)(i, j).imag();
  });
}

bool PlainMatrix::IsFinite() const {
  return std::ranges::all_of(values, [](Complex value) {
    return std::isfinite(value.real()) && std::isfinite(value.imag());
  });
}

PlainMatrix PlainMatrix::After(MatrixOp op) const {
  if (op == MatrixOp::kNone) return *this;
  PlainMatrix result(columns, rows);
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i)
      result(j, i) = op == MatrixOp::kAdjoint ? std::conj((*this)(i, j)) : (*this)(i, j);
  }
  return result;
}

PlainMatrix PlainMatrix::operator*(const PlainMatrix& right) const {
  PlainMatrix product(rows, right.columns);
  for (int j = 0; j < right.columns; ++j) {
    for (int k = 0; k < columns; ++k) {
      for (int i = 0; i < rows; ++i) product(i, j) += (*this)(i, k) * right(k, j);
    }
  }
  return product;
}

PlainMatrix PlainMatrix::Inverse(bool is_lower) const {
  if (is_lower) return After(MatrixOp::kTranspose).Inverse(false).After(MatrixOp::kTranspose);
  PlainMatrix inverse = Identity(rows);
  for (int j = 0; j < rows; ++j) {
    for (int i = j; i >= 0; --i) {
      for (int k = i + 1; k <= j; ++k) inverse(i, j) -= (*this)(i, k) * inverse(k, j);
      inverse(i, j) /= (*this)(i, i);
    }
  }
  return inverse;
}

std::optional<PlainMatrix> PlainMatrix::Factor() const {
  PlainMatrix u(rows, rows);
  for (int j = 0; j < rows; ++j) {
    for (int i = 0; i <= j; ++i) {
      Complex rest = (*this)(i, j);
      for (int k = 0; k < i; ++k) rest -= std::conj(u(k, i)) * u(k, j);
      if (i == j && !(rest.real() > 0)) return std::nullopt;
      u(i, j) = i == j ? std::sqrt(rest.real()) : rest / u(i, i);
    }
  }
  return u;
}

PlainMatrix PlainMatrix::Eigenvectors(std::vector<double>& ascending_eigenvalues) const {
  constexpr int kMostSweeps = 60;
  PlainMatrix a = *this, vectors = Identity(rows);
  double largest = 0;
  for (const Complex value : values) largest = std::max(largest, std::abs(value));
  for (int sweep = 0, rotations = 1; sweep < kMostSweeps && rotations > 0; ++sweep) {
    rotations = 0;
    for (int q = 0; q < rows; ++q) {
      for (int p = 0; p < q; ++p) {
        if (std::abs(a(p, q)) <= 1e-18 * largest) continue;
        Rotate(a, vectors, p, q);
        ++rotations;
      }
    }
  }

  std::vector<int> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return a(i, i).real(); });
  PlainMatrix sorted(rows, rows);
  ascending_eigenvalues.resize(rows);
  for (int j = 0; j < rows; ++j) {
    ascending_eigenvalues[j] = a(order[j], order[j]).real();
    for (int i = 0; i < rows; ++i) sorted(i, j) = vectors(i, order[j]);
  }
  return sorted;
}

}  // namespace rankmux::dense
