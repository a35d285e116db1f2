#ifndef RANKMUX_KERNELS_TRIPLES_HOLES_H_
#define RANKMUX_KERNELS_TRIPLES_HOLES_H_

#include <cstdint>
#include <vector>

#include "kernels/triples/layout.h"

namespace rankmux::triples {

// Three occupied orbitals. They stand for all their permutations that keep the spins in place,
// which share a denominator.
struct alignas(8) Holes {
  static constexpr int kCubeSide = 4;  // Of the cubes in which AllHoles lists them.

  int16_t i, j, k;
};

// Lists all Holes of a case that add to the energy. They are ordered in small cubes, so that
// neighbours in the list read the same cache lines in every permutation.
std::vector<Holes> AllHoles(const Layout& layout, const SpinCase& spin_case);

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_HOLES_H_
