#include "kernels/xc/functionals/mixture.h"

#include <algorithm>
#include <tuple>

namespace rankmux::xc {

std::optional<int32_t> FindFunctional(std::string_view name) {
  static constexpr auto kNames =
      std::apply([](auto... rows) { return std::array{rows.name...}; }, formulas::kFunctionals);
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<int32_t>(found - kNames.begin());
}

}  // namespace rankmux::xc
