// Whether a whole product is worth sending. The rates are constants, so that all ranks decide
// alike, and so does every run.

#ifndef RANKMUX_CLIENT_CP2K_SPARSE_COSTS_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_COSTS_H_

#include <algorithm>
#include <cmath>

namespace rankmux::cp2k::sparse {

// Whether the dimensions alone show that a product is too small.
inline bool IsTiny(double rows, double inner, double columns) {
  return rows * inner * columns < 3e6;
}

// What all ranks together have of a product.
struct ProductCosts {
  // As if the blocks were spread evenly.
  double flops() const { return 2 * a_values * b_values / std::max(1.0, inner); }
  double bytes() const { return 8 * (a_values + b_values + c_values); }

  // What DBCSR or DBM take at least. Their ranks pass the operands round a square grid.
  double LibrarySeconds() const {
    const double passes = (1 + std::sqrt(ranks)) / 2;
    return 100e-6 + 25e-6 * ranks + (passes * bytes() / 1.5e9 + flops() / 30e9) / (ranks * threads);
  }

  // The other groups of the node want the daemon and the bus too. On average half of them are
  // ahead.
  double ServedSeconds() const {
    const double groups = std::max(1.0, ranks_on_node / ranks);
    return 250e-6 + bytes() / (5e9 * std::min(ranks * threads, 8.0)) +
           (1 + groups) / 2 * (150e-6 + bytes() / 25e9 + flops() / 5e12);
  }

  bool Pays() const { return ServedSeconds() < LibrarySeconds(); }
  bool IsTooSlowToRepeat() const { return LibrarySeconds() > 10e-3; }

  double a_values, b_values, c_values;  // Elements, with those that a symmetry implies.
  double inner;
  double ranks, threads, ranks_on_node;
};

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_COSTS_H_
