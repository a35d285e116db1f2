#include "kernels/dense/panels.h"

#include <algorithm>

#include "base/rounding.h"
#include "kernels/dense/workspace.h"

namespace rankmux::dense {
namespace {

constexpr int64_t kLeastPanelElements = 1 << 18, kLeastPanelColumns = 256, kMostPanels = 8;

int32_t PanelsOf(const Matrix& c) {
  return static_cast<int32_t>(std::min(
      {c.elements() / kLeastPanelElements, c.columns.size / kLeastPanelColumns, kMostPanels}));
}

}  // namespace

bool SuitsPanels(const Call& call) {
  return call.routine == Routine::kMultiply && call.c.form == Form::kGeneral &&
         PanelsOf(call.c) > 2;
}

absl::StatusOr<Outcome> RunInPanels(const Call& call, Steps& steps) {
  Workspace workspace(
      steps, call.is_complex,
      call.a.elements() + call.b.elements() + (call.reads_c() ? 2 : 1) * call.c.elements(),
      Workspace::Buffer::kUsedOnce);
  const int32_t width = DivideRoundingUp(call.c.columns.size, PanelsOf(call.c));
  const MatrixView a = workspace.Gather(call.a);

  // Only whole columns cross the bus in long pieces, so b is gathered whole if a panel would need
  // rows of it.
  Matrix b = call.b;
  if (b.HasValuesOf(call.a)) b.gathered = a.data;
  if (b.op != MatrixOp::kNone || b.form == Form::kHermitian) b.gathered = workspace.Gather(b).data;
  const MatrixView b_room = workspace.NewMatrix(b.gathered == nullptr ? b.rows.size : 0, width);
  MatrixView c = workspace.NewMatrix(call.c.rows.size, width);
  if (c.data == nullptr) return workspace.Wait();

  for (int32_t first = 0; first < call.c.columns.size; first += width) {
    c.columns = std::min(width, call.c.columns.size - first);
    const Window panel = {0, first, c.rows, c.columns};
    if (call.reads_c()) workspace.Gather(call.c, panel, c);
    const Window of_b = b.op == MatrixOp::kNone ? Window{0, first, b.rows.size, c.columns}
                                                : Window{first, 0, c.columns, b.columns.size};
    const LinearAlgebra::Gemm gemm = {
        a, workspace.Gather(b, of_b, b_room), c, call.a.op, b.op, call.alpha, call.beta};
    steps.WithLibrary([&](LinearAlgebra& library) { return library.Multiply(gemm); });
    workspace.Scatter(c, call.c, panel);
  }
  return workspace.Wait();
}

}  // namespace rankmux::dense
