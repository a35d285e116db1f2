#include "kernels/triples/cpu/fitted_panels.h"

#include <cblas.h>

#include <algorithm>
#include <utility>

#include "kernels/triples/fitted_pairs.h"

namespace rankmux::triples::cpu {
namespace {

constexpr std::pair<Role, Role> kRolesOfPairs[] = {{kA, kB}, {kB, kA}, {kA, kC},
                                                   {kC, kA}, {kB, kC}, {kC, kB}};

}  // namespace

FittedPanels::FittedPanels(const Layout& layout, BoxShape shape) : layout_(layout) {
  const int64_t pair =
      std::max({layout.pair(0, 0), layout.pair(0, 1), layout.pair(1, 0), layout.pair(1, 1)});
  for (const auto& [y, z] : kRolesOfPairs)
    pairs_[y][z].resize(pair * shape.side * (y == kA || z == kA ? shape.depth : shape.side));
}

void FittedPanels::Build(const Box& box, Panels& panels) {
  for (const auto& [y, z] : kRolesOfPairs) {
    const Records records(box, y, z);
    panels.of[y][z] = records.PackedAt(pairs_[y][z].data(), layout_.pair(records.s, records.t));
    if (held_[y][z] != records) Multiply(records, panels, y, z);
  }
  for (const auto& [y, z] : kRolesOfPairs) {
    const Records records(box, y, z);
    if (std::exchange(held_[y][z], records) != records) Complete(records, panels, y, z);
  }
}

void FittedPanels::Multiply(const Records& records, Panels& panels, Role first, Role second) const {
  const auto& [s, t, ys, zs] = records;
  const int stride = static_cast<int>(layout_.factor_row());
  for (int y = ys.begin; y < ys.end; ++y) {
    for (int z = zs.begin; z < zs.end; ++z) {
      cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, layout_.terms(s), layout_.no[t],
                  layout_.naux, 1, panels.Single(first, y) + layout_.Factor(s, 0), stride,
                  panels.Single(second, z) + layout_.Factor(t, layout_.nv[t]), stride, 0,
                  panels.of[first][second].At(y, z), static_cast<int>(layout_.row(s)));
    }
  }
}

void FittedPanels::Complete(const Records& records, Panels& panels, Role first, Role second) const {
  const auto& [s, t, ys, zs] = records;
  for (int n = 0; n < ys.size() * zs.size(); ++n) {
    const int y = ys.begin + n / zs.size(), z = zs.begin + n % zs.size();
    const FittedPair pair = {layout_,
                             s,
                             t,
                             y,
                             z,
                             panels.Single(first, y),
                             panels.of[first][second].At(y, z),
                             panels.Pair(second, z, first, y)};
    for (int r = 0; r < layout_.no[t] && pair.is_valid(); ++r) {
      for (int m = pair.first_element(); m < layout_.row(s); ++m) pair.Complete(r, m);
    }
  }
}

}  // namespace rankmux::triples::cpu
