#ifndef RANKMUX_KERNELS_MULTIPLY_CPU_PATCH_H_
#define RANKMUX_KERNELS_MULTIPLY_CPU_PATCH_H_

#include <span>

#include "kernels/multiply/task.h"

namespace rankmux::multiply::cpu {

// Up to kSize x kSize elements of a C block, from (row, column) on.
struct Patch {
  static constexpr int kSize = 96;

  std::span<const Task> tasks;  // All tasks of the C block.
  double alpha;
  const double* a;
  const double* b;
  double* c;
  int row, column;
};

// Adds the products of the patch's tasks to it.
void Accumulate(const Patch& patch);

}  // namespace rankmux::multiply::cpu

#endif  // RANKMUX_KERNELS_MULTIPLY_CPU_PATCH_H_
