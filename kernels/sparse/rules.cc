#include "kernels/sparse/rules.h"

namespace rankmux::sparse {

Window Window::Of(const Axis& axis) {
  Window window = {.last = static_cast<int32_t>(axis.sizes.size()) - 1,
                   .end_in_last = kMaxBlockSize,
                   .cuts_begin = axis.begin > 0};
  if (!window.cuts_begin && !axis.end) return window;
  int64_t start = 0;
  for (int32_t block = 0; block < std::ssize(axis.sizes); start += axis.sizes[block++]) {
    const int64_t end = start + axis.sizes[block];
    if (window.cuts_begin && axis.begin >= start && axis.begin < end) {
      window.first = block;
      window.begin_in_first = static_cast<int32_t>(axis.begin - start);
    }
    if (axis.end && *axis.end > start && *axis.end <= end) {
      window.last = block;
      window.end_in_last = static_cast<int32_t>(*axis.end - start);
    }
  }
  window.cuts_end = axis.end.value_or(start) < start;
  if (!window.cuts_end) window.last = static_cast<int32_t>(axis.sizes.size()) - 1;
  return window;
}

Window Window::Within(const Panel& panel) const {
  Window window = *this;
  if (panel.begin > first) {
    window.first = panel.begin;
    window.begin_in_first = 0;
  }
  if (panel.end <= last) {
    window.last = panel.end - 1;
    window.end_in_last = kMaxBlockSize;
  }
  window.first = std::min(window.first, window.last + 1);
  return window;
}

Rules Rules::Of(const Product& product) {
  const bool is_dbm = product.library != Library::kDbcsr;
  const double alpha = product.alpha, eps = product.filter_eps.value_or(0);
  const Window rows = Window::Of(product.rows), columns = Window::Of(product.columns);
  const bool filters = is_dbm ? eps != 0 : product.filter_eps && !product.retain_sparsity;
  const bool cuts_end = rows.cuts_end || columns.cuts_end;
  const bool keeps_old_c = is_dbm || product.beta != 0 || product.retain_sparsity || cuts_end;
  return {.a = {.lines = rows,
                .symmetry = product.a.symmetry,
                .flips = product.a.transposed,
                .scale_inside = 1,
                .scale_outside = is_dbm ? static_cast<float>(alpha * alpha) : 1},
          .b = {.lines = columns,
                .symmetry = product.b.symmetry,
                .flips = !product.b.transposed,
                .scale_inside = is_dbm ? 1 : alpha,
                .scale_outside = 1},
          .inner = Window::Of(product.inner).Within(product.panel),
          .c_symmetry = product.c.symmetry,
          .alpha = alpha,
          .beta = product.beta,
          .eps = eps,
          .filter = !filters || product.panel.has_more                 ? Filter::kNone
                    : product.library == Library::kDbmBefore2024Point2 ? Filter::kByFloatNorm
                                                                       : Filter::kBySquares,
          .skips = eps != 0,
          .retains_sparsity = product.retain_sparsity,
          .keeps_old_c = keeps_old_c,
          .reads_old_c = keeps_old_c &&
                         (product.beta != 0 || cuts_end || rows.cuts_begin || columns.cuts_begin),
          .sets_empty_blocks_aside = is_dbm};
}

}  // namespace rankmux::sparse
