// The last step of integrate: sums over tasks, each with one owner and in a fixed order.

#ifndef RANKMUX_KERNELS_GRID_ASSEMBLY_H_
#define RANKMUX_KERNELS_GRID_ASSEMBLY_H_

#include "kernels/grid/tables.h"
#include "kernels/grid/transform.h"
#include "kernels/host_device.h"

namespace rankmux::grid {

// What a task adds to the element of its block that pairs function `first` of the block's first
// atom with function `second` of the other.
RANKMUX_HOST_DEVICE double HabElement(const Tables& tables, const Pair& pair, const double* cab,
                                      int first, int second) {
  const Primitive& a = tables.primitives[pair.a];
  const Primitive& b = tables.primitives[pair.b];
  const int mu = (pair.swapped ? second : first) - a.first_sgf;
  const int nu = (pair.swapped ? first : second) - b.first_sgf;
  if (mu < 0 || mu >= a.nsgf || nu < 0 || nu >= b.nsgf) return 0;
  const int nb = b.momenta.size();
  return tables.Contract(a.by_function + mu, b.by_function + nu,
                         [&](int i, int j) { return cab[i * nb + j]; });
}

// The elements of a Gradient, numbered for threads: forces first, then the virial.
inline constexpr int kGradientElements = 15;

template <class G>
RANKMUX_HOST_DEVICE auto& ElementOf(G& gradient, int i) {
  return i < 6 ? gradient.forces[i / 3][i % 3] : gradient.virial[i / 3 - 2][i % 3];
}

RANKMUX_HOST_DEVICE double ForceOn(const Tables& tables, const Gradient* by_block, int atom,
                                   int axis) {
  double sum = 0;
  for (int i = tables.first_atom_block[atom]; i < tables.first_atom_block[atom + 1]; ++i) {
    sum += by_block[tables.atom_blocks[i] / 2].forces[tables.atom_blocks[i] % 2][axis];
  }
  return sum;
}

// The virial of the blocks whose first atom this is.
RANKMUX_HOST_DEVICE double VirialOf(const Tables& tables, const Gradient* by_block, int atom,
                                    int ij) {
  double sum = 0;
  for (int i = tables.first_atom_block[atom]; i < tables.first_atom_block[atom + 1]; ++i) {
    const int block = tables.atom_blocks[i];
    sum += block % 2 == 0 ? by_block[block / 2].virial[ij / 3][ij % 3] : 0;
  }
  return sum;
}

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_ASSEMBLY_H_
