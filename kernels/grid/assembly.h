// The last step of integrate: adds the results of tasks into hab, the forces and the virial. Each
// sum is computed by one thread and in a fixed order.

#ifndef RANKMUX_KERNELS_GRID_ASSEMBLY_H_
#define RANKMUX_KERNELS_GRID_ASSEMBLY_H_

#include "kernels/backend/host_device.h"
#include "kernels/grid/shape_order.h"
#include "kernels/grid/tables.h"
#include "kernels/grid/transform.h"

namespace rankmux::grid {

// What is needed to add one task to its block of hab. Element 0 of each array is for the block's
// first atom, and element 1 for its second.
struct alignas(16) Summand {
  int64_t first_cab;
  int32_t task;  // The task's index in the ShapeOrder.
  std::array<int16_t, 2> strides;
  std::array<int32_t, 2> by_function;
  std::array<int16_t, 2> first_sgf, nsgf;
};

RANKMUX_HOST_DEVICE Summand SummandOf(const Tables& tables, const ByShape& by_shape, Slot slot) {
  Summand summand = {.first_cab = by_shape.FirstCab(slot), .task = by_shape.Index(slot)};
  const Pair& pair = by_shape.pairs[summand.task];
  for (int place = 0; place < 2; ++place) {
    const bool is_b = pair.swapped == (place == 0);
    const Primitive& primitive = tables.primitives[is_b ? pair.b : pair.a];
    summand.strides[place] = is_b ? 1 : tables.primitives[pair.b].momenta.size();
    summand.by_function[place] = primitive.by_function;
    summand.first_sgf[place] = primitive.first_sgf;
    summand.nsgf[place] = primitive.nsgf;
  }
  return summand;
}

// What a task adds to the element of its block that pairs function `first` of the block's first
// atom with function `second` of the other.
RANKMUX_HOST_DEVICE double HabElement(const Tables& tables, const Summand& summand,
                                      const double* all_cab, int first, int second) {
  const int mu = first - summand.first_sgf[0], nu = second - summand.first_sgf[1];
  if (mu < 0 || mu >= summand.nsgf[0] || nu < 0 || nu >= summand.nsgf[1]) return 0;
  const double* cab = all_cab + summand.first_cab;
  return tables.Contract(
      summand.by_function[0] + mu, summand.by_function[1] + nu,
      [&](int i, int j) { return cab[i * summand.strides[0] + j * summand.strides[1]]; });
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

// Element ij of the virial, summed over the blocks whose first atom is `atom`.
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
