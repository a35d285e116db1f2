#include "kernels/backend/ceilings/cpu_peak.h"

#include <array>

#include "kernels/backend/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/backend/ceilings/cpu_peak.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rankmux::HWY_NAMESPACE {

void SpendFmas(int64_t count) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr int kChains = 12;  // Enough to hide the latency of two units.
  const hn::ScalableTag<double> tag;
  const auto half = hn::Set(tag, 0.5);
  std::array<hn::Vec<decltype(tag)>, kChains> chains;
  for (int i = 0; i < kChains; ++i) chains[i] = hn::Set(tag, static_cast<double>(count + i));
  for (; count > 0; count -= kChains * static_cast<int64_t>(hn::Lanes(tag))) {
#pragma GCC unroll 12
    for (auto& chain : chains) chain = hn::MulAdd(chain, half, half);
  }
  for (const auto& chain : chains) hwy::PreventElision(hn::ReduceSum(tag, chain));
}

}  // namespace rankmux::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankmux {

HWY_EXPORT(SpendFmas);
void SpendFmas(int64_t count) { HWY_DYNAMIC_DISPATCH(SpendFmas)(count); }

}  // namespace rankmux
#endif
