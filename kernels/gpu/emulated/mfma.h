// Emulates V_MFMA_F64_16X16X4_F64 by the general rules, and with the symbols, of AMD's Instinct
// MI300 ISA manual, section 7.1.4. It does not use fragments.h, so the tests at 64 lanes check that
// header against the manual. Included through device.h.

#ifndef RANKMUX_KERNELS_GPU_EMULATED_MFMA_H_
#define RANKMUX_KERNELS_GPU_EMULATED_MFMA_H_

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/gpu/emulated/device.h"

namespace rankmux::gpu {

inline void Mfma(double a, double b, double (&items)[4]) {
  constexpr int kM = 16, kN = 16, kK = 4, kH = 1;  // One block, of f64.
  constexpr int kKL = kK / (64 / kM), kMI = 64 / kN;
  static_assert(kKL == 1, "an input has one item");

  const double* shared = ShareWithWarp(a);
  std::array<double, 64> all_a;
  std::copy_n(shared, all_a.size(), all_a.begin());
  const double* all_b = ShareWithWarp(b);
  const auto lane = static_cast<int>(threadIdx.x % 64);
  for (int i = 0; i < kM; ++i) {
    const int j = lane - kN * (i / kH % kMI);  // D[i][j] lies on lane j + N ((i / H) % M_I).
    if (j < 0 || j >= kN) continue;
    double& d = items[i % kH + kH * (i / (kH * kMI))];
    for (int k = 0; k < kK; ++k)
      d = std::fma(all_a[i + kM * (k / kKL)], all_b[j + kN * (k / kKL)], d);
  }
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_EMULATED_MFMA_H_
