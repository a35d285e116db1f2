#include "kernels/triples/holes.h"

namespace rankmux::triples {
namespace {

bool AreInOrder(Spins spins, int i, int j, int k) {
  if (spins == Spins::kSummed) return i >= j && j >= k && i > k;
  return j > k && (spins == Spins::kMixed || i > j);
}

}  // namespace

std::vector<Holes> AllHoles(const Layout& layout, const SpinCase& spin_case) {
  constexpr int kSide = Holes::kCubeSide;
  const int is = layout.no[spin_case.spin_of_a], js = layout.no[spin_case.spin_of_bc];
  std::vector<Holes> all;
  for (int k0 = 0; k0 < js; k0 += kSide) {
    for (int j0 = k0; j0 < js; j0 += kSide) {
      for (int i0 = spin_case.spins == Spins::kMixed ? 0 : j0; i0 < is; i0 += kSide) {
        for (int n = 0; n < kSide * kSide * kSide; ++n) {
          const Holes holes = {static_cast<int16_t>(i0 + n % kSide),
                               static_cast<int16_t>(j0 + n / kSide % kSide),
                               static_cast<int16_t>(k0 + n / kSide / kSide)};
          const auto [i, j, k] = holes;
          if (i < is && j < js && AreInOrder(spin_case.spins, i, j, k)) all.push_back(holes);
        }
      }
    }
  }
  return all;
}

}  // namespace rankmux::triples
