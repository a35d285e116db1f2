#include "client/cp2k/dense/arguments.h"

#include <utility>

#include "client/cp2k/hooks.h"

namespace rankmux::cp2k::dense {
namespace {

// This rank's place in a grid of BLACS. The sides are negative if it has none.
struct Grid {
  explicit Grid(int context) {
    static const auto kGetInfo = reinterpret_cast<void (*)(const int*, int*, int*, int*, int*)>(
        FindOutsideShim("blacs_gridinfo_"));
    if (kGetInfo != nullptr && context >= 0)
      kGetInfo(&context, &rows, &columns, &own_row, &own_column);
  }

  int rows = -1, columns = -1, own_row = -1, own_column = -1;
};

// Whether an axis of an array is valid, and has `count` indices from `first` on.
bool Covers(const CyclicAxis& axis, int first_owner, int first, int count) {
  return axis.owners > 0 && axis.block > 0 && axis.block <= CyclicAxis::kMaxCycle / axis.owners &&
         first_owner >= 0 && first_owner < axis.owners && axis.size <= CyclicAxis::kMaxSize &&
         first >= 0 && first <= axis.size && count <= axis.size - first;
}

}  // namespace

Complex Arguments::Scalar() {
  const auto* parts = Pointer<const double>();
  return {parts[0], is_complex() ? parts[1] : 0};
}

int Arguments::Letter(std::string_view choices) {
  const char given = *Pointer<const char>();
  const size_t place = choices.find(given >= 'a' ? static_cast<char>(given - 'a' + 'A') : given);
  Require(place != std::string_view::npos);
  return place != std::string_view::npos ? static_cast<int>(place) : 0;
}

Matrix Arguments::General(int rows, int columns, rankmux_v1_DenseOp op) {
  if (op != kNoOp) std::swap(rows, columns);
  has_no_work |= rows == 0 || columns == 0;
  Require(std::min(rows, columns) > 0 && std::max(rows, columns) <= CyclicAxis::kMaxSize);
  Matrix matrix = {.rows = CyclicAxis::OfOneOwner(rows),
                   .columns = CyclicAxis::OfOneOwner(columns),
                   .data = Pointer<double>(),
                   .width = width_,
                   .op = op};
  if (is_distributed_) {
    Distribute(matrix);
  } else {
    matrix.pitch = Integer();
  }
  return matrix;
}

Matrix Arguments::Square(int size, rankmux_v1_DenseForm form, bool is_lower,
                         rankmux_v1_DenseOp op) {
  Matrix matrix = General(size, size, op);
  matrix.form = form;
  matrix.is_lower = is_lower;
  return matrix;
}

// Only what is the same on all ranks may decide whether the call is supported. The pitch is not.
void Arguments::Distribute(Matrix& matrix) {
  const int first_row = Integer() - 1, first_column = Integer() - 1;
  const ArrayDescriptor& array = *Pointer<const ArrayDescriptor>();
  Require(array.type == 1 && (call.context == Call::kAlone || call.context == array.context));
  if (!is_supported_) return;
  call.context = array.context;

  const Grid grid(array.context);
  CyclicAxis rows = {array.rows, array.row_block, grid.rows};
  CyclicAxis columns = {array.columns, array.column_block, grid.columns};
  Require(Covers(rows, array.first_row_owner, first_row, matrix.rows.size) &&
          Covers(columns, array.first_column_owner, first_column, matrix.columns.size));
  if (!is_supported_) return;
  rows.offset = array.first_row_owner * rows.block;
  columns.offset = array.first_column_owner * columns.block;

  matrix.rows = rows.Slice(first_row, matrix.rows.size);
  matrix.columns = columns.Slice(first_column, matrix.columns.size);
  matrix.own_row = grid.own_row;
  matrix.own_column = grid.own_column;
  matrix.pitch = array.pitch;
  if (matrix.local_values() == 0) return;
  matrix.data += width_ * (columns.CountBelow(first_column, grid.own_column) * matrix.pitch +
                           rows.CountBelow(first_row, grid.own_row));
}

}  // namespace rankmux::cp2k::dense
