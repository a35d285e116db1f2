#include "kernels/dense/workspace.h"

#include <array>
#include <bit>

#include "base/status.h"

namespace rankmux::dense {

Workspace::Workspace(Steps& steps, bool is_complex, int64_t buffer_elements, Buffer use)
    : steps_(steps),
      is_complex_(is_complex),
      buffer_(static_cast<double*>(steps.Allocate(buffer_elements * width_ * sizeof(double)))),
      use_(use),
      flags_(static_cast<double*>(steps.Allocate(sizeof(double)))) {
  static std::array<double, 1> zero = {};
  steps_.Upload(std::array{Steps::Copy{flags_, zero}});
}

MatrixView Workspace::NewMatrix(int32_t rows, int32_t columns) {
  void* data = steps_.Allocate(sizeof(double) * width_ * rows * columns);
  return {static_cast<double*>(data), rows, columns, rows, is_complex_};
}

MatrixView Workspace::Gather(const Matrix& matrix, const Window& window, const MatrixView& room) {
  if (matrix.gathered != nullptr) {
    MatrixView view = {matrix.gathered, window.rows, window.columns, matrix.rows.size, is_complex_};
    view.data = view.At(window.row, window.column);
    return view;
  }
  Gathering gathering = {
      .whole = {room.data, window.rows, window.columns, window.rows, is_complex_},
      .parts = Upload(matrix, window),
      .form = matrix.form,
      .is_lower = matrix.is_lower,
      .diagonal = window.column - window.row};
  gathering.mirror = matrix.form != Form::kHermitian || window == window.Transposed()
                         ? gathering.parts
                         : Upload(matrix, window.Transposed());
  steps_.Move(gathering, reinterpret_cast<int32_t*>(flags_));
  EndUseOfBuffer();
  return gathering.whole;
}

MatrixView Workspace::Gather(const Matrix& matrix) {
  const Window all = Window::Of(matrix);
  return Gather(matrix, all,
                matrix.gathered != nullptr ? MatrixView() : NewMatrix(all.rows, all.columns));
}

MatrixView Workspace::NewIdentity(int32_t size) {
  const Gathering gathering = {.whole = NewMatrix(size, size), .form = Form::kUnitTriangular};
  steps_.Move(gathering, reinterpret_cast<int32_t*>(flags_));
  return gathering.whole;
}

void Workspace::Scatter(const MatrixView& whole, const Matrix& matrix, const Window& window,
                        bool as_adjoint) {
  if (buffer_ == nullptr) return;
  Scattering scattering = {whole, Pack(matrix, window), as_adjoint};
  scattering.whole.columns = window.columns;
  steps_.Move(scattering, reinterpret_cast<int32_t*>(flags_));
  steps_.Download(CopiesOf(matrix, window, scattering.parts));
  EndUseOfBuffer();
}

LinearAlgebra::Problem Workspace::ProblemOf(const MatrixView& matrix) {
  return {matrix, reinterpret_cast<int32_t*>(flags_) + 1,
          [this](size_t bytes) { return steps_.Allocate(bytes); }};
}

absl::StatusOr<Outcome> Workspace::Wait() {
  steps_.Download(std::array{Steps::Copy{flags_, {&flags_on_host_, 1}}});
  RETURN_IF_ERROR(steps_.Wait());
  return std::bit_cast<uint64_t>(flags_on_host_) == 0 ? Outcome::kDone : Outcome::kNoSolution;
}

PackedParts Workspace::Pack(const Matrix& matrix, const Window& window) {
  double* const start = buffer_ + used_elements_ * width_;
  used_elements_ += int64_t{window.rows} * window.columns;
  return {matrix.rows.Slice(window.row, window.rows),
          matrix.columns.Slice(window.column, window.columns), width_, start};
}

void Workspace::EndUseOfBuffer() {
  if (use_ == Buffer::kReused) used_elements_ = 0;
}

PackedParts Workspace::Upload(const Matrix& matrix, const Window& window) {
  if (buffer_ == nullptr) return {};
  const PackedParts packed = Pack(matrix, window);
  steps_.Upload(CopiesOf(matrix, window, packed));
  return packed;
}

std::vector<Steps::Copy> Workspace::CopiesOf(const Matrix& matrix, const Window& window,
                                             const PackedParts& packed) const {
  std::vector<Steps::Copy> copies;
  for (int q = 0; q < matrix.columns.owners; ++q) {
    for (int p = 0; p < matrix.rows.owners; ++p) {
      const int64_t pitch = int64_t{width_} * matrix.rows.CountOf(p);
      const int64_t height = int64_t{width_} * packed.rows.CountOf(p);
      const int64_t columns = packed.columns.CountOf(q);
      if (height == 0 || columns == 0) continue;
      const std::span<double> part =
          matrix.part(p, q).subspan(pitch * matrix.columns.CountBelow(window.column, q) +
                                    int64_t{width_} * matrix.rows.CountBelow(window.row, p));
      const int64_t together = height == pitch ? columns : 1;
      for (int64_t j = 0; j < columns; j += together)
        copies.push_back(
            {packed.Start(p, q) + j * height, part.subspan(j * pitch, together * height)});
    }
  }
  return copies;
}

}  // namespace rankmux::dense
