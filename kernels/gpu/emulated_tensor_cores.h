// Tensor cores whose lanes are laid out unlike NVIDIA's, so that no kernel can rely on a layout.
// Included through device.h.

#ifndef RANKMUX_KERNELS_GPU_EMULATED_TENSOR_CORES_H_
#define RANKMUX_KERNELS_GPU_EMULATED_TENSOR_CORES_H_

#include <cmath>
#include <utility>

#include "kernels/gpu/emulated_device.h"

namespace rankmux::gpu {

inline constexpr int kDepth = 4, kSpan = kWarpSize / kDepth, kSumsPerLane = kSpan / kDepth;

inline int FragmentRow() { return static_cast<int>(threadIdx.x % kSpan); }
inline int FragmentColumn() { return static_cast<int>(threadIdx.x % kWarpSize / kSpan); }
inline int SumRow(int s) { return kDepth * s + FragmentColumn(); }
inline int SumColumn(int /*s*/) { return FragmentRow(); }
inline int InLaneOrder(int column) { return column ^ 5; }  // Any will do.

template <int kM, int kN>
void MultiplyAdd(const double (&a)[kM], const double (&b)[kN],
                 double (&sums)[kM][kN][kSumsPerLane]) {
  const std::pair<const double*, const double*> mine(a, b);
  const void* const* lanes = ShareWithWarp(&mine);
  const auto of = [&](int row, int l) {
    return *static_cast<decltype(&mine)>(lanes[l * kSpan + row]);
  };
  for (int x = 0; x < kM; ++x) {
    for (int y = 0; y < kN; ++y) {
      for (int s = 0; s < kSumsPerLane; ++s) {
        double& sum = sums[x][y][s];
        for (int l = 0; l < kDepth; ++l) {
          sum = std::fma(of(SumRow(s), l).first[x], of(SumColumn(s), l).second[y], sum);
        }
      }
    }
  }
  SyncWarp();
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_EMULATED_TENSOR_CORES_H_
