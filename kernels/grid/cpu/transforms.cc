// Compiled for each instruction set and flattened, which turns std::fma into one instruction.

#include "kernels/grid/cpu/transforms.h"

#include "kernels/grid/assembly.h"
#include "kernels/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/grid/cpu/transforms.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rankmux::grid::cpu::HWY_NAMESPACE {

HWY_FLATTEN void ToPolynomials(const Tables& tables, const Run& run, const Operator& op,
                               const double* pab) {
  Transform<OneThread>(tables, run).ToPolynomials(op, pab);
}

HWY_FLATTEN void FromMoments(const Tables& tables, const Run& run, const Operator& op,
                             int gradient_degree, const double* pab, Gradient* gradients) {
  Transform<OneThread>(tables, run).FromMoments(op, gradient_degree, pab, gradients);
}

HWY_FLATTEN void AddToBlock(const Tables& tables, const Pair& pair, const double* cab,
                            double* block) {
  const Primitive& first = tables.primitives[pair.swapped ? pair.b : pair.a];
  const Primitive& second = tables.primitives[pair.swapped ? pair.a : pair.b];
  for (int j = second.first_sgf; j < second.first_sgf + second.nsgf; ++j) {
    for (int i = first.first_sgf; i < first.first_sgf + first.nsgf; ++i) {
      block[j * first.atom_nsgf + i] += HabElement(tables, pair, cab, i, j);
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

void ToPolynomials(const Tables& tables, const Run& run, const Operator& op, const double* pab) {
  HWY_DYNAMIC_DISPATCH(ToPolynomials)(tables, run, op, pab);
}

void FromMoments(const Tables& tables, const Run& run, const Operator& op, int gradient_degree,
                 const double* pab, Gradient* gradients) {
  HWY_DYNAMIC_DISPATCH(FromMoments)(tables, run, op, gradient_degree, pab, gradients);
}

void AddToBlock(const Tables& tables, const Pair& pair, const double* cab, double* block) {
  HWY_DYNAMIC_DISPATCH(AddToBlock)(tables, pair, cab, block);
}

}  // namespace rankmux::grid::cpu
#endif
