// Rounding up, for sizes that are not negative.

#ifndef RANKMUX_BASE_ROUNDING_H_
#define RANKMUX_BASE_ROUNDING_H_

#include <type_traits>

namespace rankmux {

constexpr int DivideRoundingUp(int size, int unit) { return (size + unit - 1) / unit; }

template <class Size>
constexpr Size RoundUp(Size size, std::type_identity_t<Size> unit) {
  return (size + unit - 1) / unit * unit;
}

}  // namespace rankmux

#endif  // RANKMUX_BASE_ROUNDING_H_
