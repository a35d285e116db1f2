#include "tools/bench/grid/workloads.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "kernels/grid/cartesian.h"

namespace rankmux::tools {
namespace {

using grid::NumCartesians;

// One primitive's row of sphi, with the zeros of the real solid harmonic (l, m).
void AppendHarmonic(int l, int m, Doubles& sphi) {
  sphi.resize(sphi.size() + NumCartesians(l - 1));
  const int max_z = l - std::abs(m);
  for (int yz = 0; yz <= l; ++yz) {
    for (int z = 0; z <= yz; ++z) {
      const bool occurs = z <= max_z && (max_z - z) % 2 == 0 && (yz - z) % 2 == (m < 0 ? 1 : 0);
      sphi.push_back(occurs ? 1.0 / (1 + yz) : 0);
    }
  }
}

Basis WithOneShellPerSet(Basis basis, int l) {
  basis.nsgf = 0;
  basis.maxco = basis.maxpgf * NumCartesians(l);
  basis.sphi.clear();
  for (rankmux_set& set : basis.sets) {
    set.lmin = set.lmax = l;
    set.nsgf = 2 * l + 1;
    set.first_sgf = std::exchange(basis.nsgf, basis.nsgf + set.nsgf);
    for (int m = -l; m <= l; ++m) {
      for (int pgf = 0; pgf < basis.maxpgf; ++pgf) AppendHarmonic(l, m, basis.sphi);
    }
  }
  return basis;
}

}  // namespace

void SetAngularMomentum(int l, int atoms, GridCapture& capture) {
  const auto num_kinds = static_cast<int32_t>(capture.kinds.size());
  for (int kind = 0; kind < num_kinds; ++kind) {
    capture.kinds.push_back(WithOneShellPerSet(capture.kinds[kind], l));
  }
  for (int atom = 0; atom < atoms && atom < std::ssize(capture.atom_kinds); ++atom) {
    capture.atom_kinds[atom] += num_kinds;
  }

  const auto nsgf = [&](int atom) -> int64_t {
    return capture.kinds[capture.atom_kinds[atom]].nsgf;
  };
  std::ranges::fill(capture.block_offsets, 0);
  for (const rankmux_task& task : capture.tasks) {
    capture.block_offsets[task.block] = nsgf(task.iatom) * nsgf(task.jatom);
  }
  capture.buffer_length = 0;
  for (int64_t& offset : capture.block_offsets) {
    offset = std::exchange(capture.buffer_length, capture.buffer_length + offset);
  }
}

}  // namespace rankmux::tools
