#include "client/cp2k/dense/probe.h"

#include <cmath>
#include <ranges>

#include "base/random_values.h"

namespace rankmux::cp2k::dense {
namespace {

using Vector = std::vector<Complex>;

// sum += a b. The operator of std::complex would call a function, for the sake of infinities.
void AddProduct(Complex& sum, Complex a, Complex b) {
  sum +=
      Complex(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
}

double NormOf(const Vector& vector) {
  double squares = 0;
  for (const Complex value : vector) squares += std::norm(value);
  return std::sqrt(squares);
}

// Returns this rank's share of op(matrix) x, and then that of the sum of the matrix's squares.
Vector LocalProduct(const Matrix& matrix, const Vector& x) {
  const bool transposes = matrix.op != kNoOp;
  const double sign = matrix.op == kAdjoint ? -1 : 1;
  Vector y((transposes ? matrix.columns : matrix.rows).size);
  double squares = 0;
  const auto add = [&](int32_t i, int32_t j, Complex value) {
    AddProduct(y[transposes ? j : i], value, x[transposes ? i : j]);
    squares += std::norm(value);
  };

  std::vector<int32_t> rows(matrix.local_rows());
  for (int32_t i = 0; i < std::ssize(rows); ++i) rows[i] = matrix.rows.IndexAt(i, matrix.own_row);
  for (int32_t local = 0; local < matrix.local_columns(); ++local) {
    const int32_t j = matrix.columns.IndexAt(local, matrix.own_column);
    if (matrix.form == kUnitTriangular && matrix.rows.OwnerOf(j) == matrix.own_row) add(j, j, 1);
    const double* next = matrix.StoredValues(local).data();
    const auto [begin, end] = matrix.StoredRows(local);
    for (const int32_t i : std::span(rows).subspan(begin, end - begin)) {
      const Complex value(next[0], matrix.width == 2 ? sign * next[1] : 0);
      next += matrix.width;
      add(i, j, matrix.form == kHermitian && i == j ? value.real() : value);
      if (matrix.form == kHermitian && i != j) add(j, i, std::conj(value));
    }
  }
  y.emplace_back(squares);
  return y;
}

}  // namespace

double ResidualOf(std::span<const Term> terms, int columns, const Communicator& communicator) {
  const std::vector<double> random = RandomValues(1, columns);
  Vector residual;
  double bound = 0;
  for (const Term& term : terms) {
    Vector x(random.begin(), random.end());
    for (size_t i = 0; i < term.diagonal.size(); ++i) x[i] *= term.diagonal[i];
    double norms = std::abs(term.scale) * NormOf(x);
    for (const Matrix& factor : std::views::reverse(term.factors)) {
      x = LocalProduct(factor, x);
      communicator.Sum<double>({reinterpret_cast<double*>(x.data()), 2 * x.size()});
      norms *= std::sqrt(x.back().real());
      x.pop_back();
    }
    residual.resize(x.size());
    for (size_t i = 0; i < x.size(); ++i) AddProduct(residual[i], term.scale, x[i]);
    bound += norms;
  }
  const double size = NormOf(residual);
  if (!std::isfinite(size)) return INFINITY;
  return size == 0 ? 0 : size / bound;
}

}  // namespace rankmux::cp2k::dense
