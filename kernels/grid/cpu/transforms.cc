// Compiled for each instruction set and flattened, which turns std::fma into one instruction.

#include "kernels/grid/cpu/transforms.h"

#include <memory>

#include "kernels/backend/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/grid/cpu/transforms.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rankmux::grid::cpu::HWY_NAMESPACE {

// The tasks of a run take the same branches, so with tasks innermost the processor predicts them.
struct OneThread {
  explicit OneThread(int count) : count(count) {}

  template <class F>
  void ForEach(int n, F f) const {
    for (int i = 0; i < n; ++i) {
      for (int task = 0; task < count; ++task) f(task, i);
    }
  }

  int count;
};

template <bool kFromMoments>
void TransformAlone(const Tables& tables, const Quantity& quantity, const Run& run,
                    const double* pab) {
  const int size = run.count * ScratchLayout(run.shape, quantity).size;
  const auto scratch = std::make_unique_for_overwrite<double[]>(size);
  TransformRun<OneThread, kFromMoments>(tables, quantity, run, pab, scratch.get(), size);
}

HWY_FLATTEN void ToPolynomials(const Tables& tables, const Quantity& quantity, const Run& run,
                               const double* pab) {
  TransformAlone<false>(tables, quantity, run, pab);
}

HWY_FLATTEN void FromMoments(const Tables& tables, const Quantity& quantity, const Run& run,
                             const double* pab) {
  TransformAlone<true>(tables, quantity, run, pab);
}

HWY_FLATTEN void AddToBlock(const Tables& tables, const Summand& summand, const double* all_cab,
                            const Block& block, double* hab) {
  for (int j = summand.first_sgf[1]; j < summand.first_sgf[1] + summand.nsgf[1]; ++j) {
    for (int i = summand.first_sgf[0]; i < summand.first_sgf[0] + summand.nsgf[0]; ++i) {
      hab[block.offset + int64_t{j} * block.nsgf[0] + i] +=
          HabElement(tables, summand, all_cab, i, j);
    }
  }
}

}  // namespace rankmux::grid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankmux::grid::cpu {

HWY_EXPORT(ToPolynomials);
HWY_EXPORT(FromMoments);
HWY_EXPORT(AddToBlock);

void ToPolynomials(const Tables& tables, const Quantity& quantity, const Run& run,
                   const double* pab) {
  HWY_DYNAMIC_DISPATCH(ToPolynomials)(tables, quantity, run, pab);
}

void FromMoments(const Tables& tables, const Quantity& quantity, const Run& run,
                 const double* pab) {
  HWY_DYNAMIC_DISPATCH(FromMoments)(tables, quantity, run, pab);
}

void AddToBlock(const Tables& tables, const Summand& summand, const double* all_cab,
                const Block& block, double* hab) {
  HWY_DYNAMIC_DISPATCH(AddToBlock)(tables, summand, all_cab, block, hab);
}

}  // namespace rankmux::grid::cpu
#endif
