// The table of functionals. To add one, give it a row here, and define its type in a header that
// evaluate.h includes. The type has two static functions, each for one and for two spins:
//
//   bool Screen(Point<kSpins>&, const Mixture&)  Whether the point counts. Applies any floors.
//   auto Energy(const Point<kSpins>&)            The energy per volume, as a dual number.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_TABLE_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_TABLE_H_

#include <cstdint>
#include <string_view>
#include <tuple>

namespace rankmux::xc {

// Each rung reads the variables of those before it.
enum class Rung : uint8_t { kLda, kGga, kMetaGga };

namespace formulas {

template <typename Definition>
struct Functional {
  using Type = Definition;
  std::string_view name;
  Rung rung;
};

inline constexpr std::tuple kFunctionals{
    Functional<struct Pade>{"pade", Rung::kLda},
    Functional<struct PbeExchange>{"pbe_x", Rung::kGga},
    Functional<struct RevPbeExchange>{"revpbe_x", Rung::kGga},
    Functional<struct PbeSolExchange>{"pbesol_x", Rung::kGga},
    Functional<struct PbeCorrelation>{"pbe_c", Rung::kGga},
    Functional<struct PbeSolCorrelation>{"pbesol_c", Rung::kGga},
    Functional<struct Becke88>{"becke88", Rung::kGga},
    Functional<struct Lyp>{"lyp", Rung::kGga},
    Functional<struct R2ScanExchange>{"r2scan_x", Rung::kMetaGga},
    Functional<struct R2ScanCorrelation>{"r2scan_c", Rung::kMetaGga},
};

}  // namespace formulas

inline constexpr int32_t kNumFunctionals = std::tuple_size_v<decltype(formulas::kFunctionals)>;

template <int32_t kIndex>
using FunctionalAt = typename std::tuple_element_t<kIndex, decltype(formulas::kFunctionals)>::Type;

// Bit i tells whether functional i is on this rung or a higher one.
constexpr uint64_t FunctionalsFrom(Rung rung) {
  uint64_t bits = 0;
  int index = 0;
  std::apply([&](auto... rows) { ((bits |= uint64_t{rows.rung >= rung} << index++), ...); },
             formulas::kFunctionals);
  return bits;
}

inline constexpr uint64_t kGradientReaders = FunctionalsFrom(Rung::kGga);
inline constexpr uint64_t kTauReaders = FunctionalsFrom(Rung::kMetaGga);

}  // namespace rankmux::xc

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_TABLE_H_
