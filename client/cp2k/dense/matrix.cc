#include "client/cp2k/dense/matrix.h"

#include <tuple>

#include "client/cp2k/threads.h"

namespace rankmux::cp2k::dense {

Matrix::Rows Matrix::StoredRows(int32_t local_column) const {
  if (form == kGeneral) return {0, local_rows()};
  const int32_t column = columns.IndexAt(local_column, own_column);
  const int32_t skipped = form == kUnitTriangular ? 1 : 0;
  if (is_lower) return {rows.CountBelow(column + skipped, own_row), local_rows()};
  return {0, rows.CountBelow(column + 1 - skipped, own_row)};
}

std::span<double> Matrix::StoredValues(int32_t local_column) const {
  const auto [begin, end] = StoredRows(local_column);
  if (begin == end) return {};
  return {data + (local_column * pitch + begin) * width, size_t{1} * width * (end - begin)};
}

Matrix Matrix::At(double* packed) const {
  Matrix moved = *this;
  moved.data = packed;
  moved.pitch = local_rows();
  return moved;
}

bool Matrix::HasValuesOf(const Matrix& other) const {
  const auto identity = [](const Matrix& m) {
    return std::tie(m.data, m.pitch, m.rows, m.columns, m.form, m.is_lower);
  };
  return identity(*this) == identity(other);
}

void Matrix::CopyTo(const Matrix& to) const {
  ForEachPiece(local_columns(), local_values() * sizeof(double), [&](size_t begin, size_t end) {
    for (auto j = static_cast<int32_t>(begin); j < static_cast<int32_t>(end); ++j)
      std::ranges::copy(StoredValues(j), to.StoredValues(j).begin());
  });
}

}  // namespace rankmux::cp2k::dense
