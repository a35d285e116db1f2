// Seeded problems for tests and the self-test.

#ifndef RANKMUX_KERNELS_GRID_RANDOM_PROBLEM_H_
#define RANKMUX_KERNELS_GRID_RANDOM_PROBLEM_H_

#include <cstdint>
#include <vector>

#include "kernels/grid/problem.h"

namespace rankmux::grid {

struct Recipe {
  uint32_t seed = 1;
  bool orthorhombic = true;
  int max_l = 2;  // The highest angular momentum. The first task has it on both sides.
  int tasks = 24;
  Int3 points = {21, 10, 19};
  double max_radius = 1.6;   // The steps of the finest level are near 0.3.
  bool distributed = false;  // Local grids differ from the global one, and tasks are masked.
};

// Three atoms of two kinds, on two levels and a third that has no task. Blocks have gaps.
Problem RandomProblem(const Recipe& recipe);

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_RANDOM_PROBLEM_H_
