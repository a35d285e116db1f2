#ifndef RANKMUX_KERNELS_TRIPLES_CPU_FITTED_PANELS_H_
#define RANKMUX_KERNELS_TRIPLES_CPU_FITTED_PANELS_H_

#include <vector>

#include "kernels/triples/layout.h"
#include "kernels/triples/sweep.h"

namespace rankmux::triples::cpu {

// One thread's pairs, built from the factors of density fitting; see fitted_pairs.h.
class FittedPanels {
 public:
  FittedPanels(const Layout& layout, BoxShape shape);

  // Gives the pairs of a box to `panels`, which has its singles. Allocates nothing.
  void Build(const Box& box, Panels& panels);

 private:
  void Multiply(const Records& records, Panels& panels, Role first, Role second) const;
  void Complete(const Records& records, Panels& panels, Role first, Role second) const;

  const Layout layout_;
  std::vector<double> pairs_[3][3];  // By the roles of y and z.
  Records held_[3][3];               // Which pairs those hold now.
};

}  // namespace rankmux::triples::cpu

#endif  // RANKMUX_KERNELS_TRIPLES_CPU_FITTED_PANELS_H_
