// The basis transforms of transform.h and the sum into hab, for one thread.

#ifndef RANKMUX_KERNELS_GRID_CPU_TRANSFORMS_H_
#define RANKMUX_KERNELS_GRID_CPU_TRANSFORMS_H_

#include "kernels/grid/transform.h"

namespace rankmux::grid::cpu {

// The tasks of a run take the same branches, so with tasks innermost the processor predicts them.
struct OneThread {
  template <class F>
  static void ForEach(int n, int m, F f) {
    for (int j = 0; j < m; ++j) {
      for (int i = 0; i < n; ++i) f(i, j);
    }
  }
};

void ToPolynomials(const Tables& tables, const Run& run, const Operator& op, const double* pab);

void FromMoments(const Tables& tables, const Run& run, const Operator& op, int gradient_degree,
                 const double* pab, Gradient* gradients);

// Adds the integrals of a task to its block of hab.
void AddToBlock(const Tables& tables, const Pair& pair, const double* cab, double* block);

}  // namespace rankmux::grid::cpu

#endif  // RANKMUX_KERNELS_GRID_CPU_TRANSFORMS_H_
