// Computes boxes on one thread. The X of a box (see energy.h) stays in memory of the thread's own.
// The terms that share an A_x (see layout.h) are one matrix product for OpenBLAS, which spreads the
// cost of packing A_x over many B_yz.

#ifndef RANKMUX_KERNELS_TRIPLES_CPU_BOX_WORKSPACE_H_
#define RANKMUX_KERNELS_TRIPLES_CPU_BOX_WORKSPACE_H_

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "kernels/triples/cpu/fitted_panels.h"
#include "kernels/triples/energy.h"
#include "kernels/triples/host_tensors.h"
#include "kernels/triples/sweep.h"

namespace rankmux::triples::cpu {

// Number is double or Complex.
template <class Number>
class BoxWorkspace {
 public:
  BoxWorkspace(const HostTensors& host_tensors, BoxShape shape);

  // Allocates nothing, since the pool's threads must not throw.
  Energies Compute(const Box& box, std::span<const Holes> holes);

 private:
  // One of the terms of a tuple's X: the product of A_x[p, q] and B_yz[r].
  struct Term {
    int x;
    std::array<int, 3> spins;    // Of p, q and r.
    int cube;                    // Which X: the index of its tuple in tuples_.
    std::array<int, 3> strides;  // Of p, q and r in X.
    const double* single;
    const double* pair;
  };

  Number* X(int cube, int set) { return &x_[(cube * at_.sets + set) * volume_]; }

  // For the tuples of one a.
  void ListTerms(const Box& plane);
  void AddTerms(std::span<const Term> terms, int set);
  template <Spins kSpins>
  void AddEnergies(const SpinCase& spin_case, std::span<const Holes> holes, Energies& energies);

  const HostTensors& host_tensors_;
  const Layout at_;
  const int no_;  // The most of either spin, and the length of X's axes.
  const int64_t volume_, max_terms_;
  std::optional<FittedPanels> fitted_;
  Panels panels_;
  std::vector<Tuple> tuples_;
  std::vector<Term> terms_;
  std::vector<double> a_, b_;
  std::vector<Number> product_, x_;
};

}  // namespace rankmux::triples::cpu

#endif  // RANKMUX_KERNELS_TRIPLES_CPU_BOX_WORKSPACE_H_
