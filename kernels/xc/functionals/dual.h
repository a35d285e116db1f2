// Dual numbers: a value with its partial derivatives. The type names the variables that the value
// depends on, so an expression carries no slope that is known to be zero.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_DUAL_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_DUAL_H_

#include <array>
#include <bit>
#include <cmath>

#include "kernels/backend/host_device.h"

namespace rankmux::xc::formulas {

// kSet has one bit for each variable.
template <unsigned kSet>
struct Dual {
  template <unsigned kVariable>
  static constexpr int kIndex = std::popcount(kSet & (kVariable - 1));

  template <unsigned kVariable>
  RANKMUX_HOST_DEVICE double Slope() const {
    static_assert((kSet & kVariable) != 0);
    return slopes[kIndex<kVariable>];
  }

  double value;
  std::array<double, std::popcount(kSet)> slopes;
};

// f(a), from its value and its derivative. kLeft are the variables still to be done.
template <unsigned kSet, unsigned kLeft = kSet>
RANKMUX_HOST_DEVICE Dual<kSet> Chain(double f, double df_da, const Dual<kSet>& a) {
  if constexpr (kLeft == 0) {
    return {f, {}};
  } else {
    constexpr unsigned kNext = kLeft & ~(kLeft - 1);
    Dual<kSet> result = Chain<kSet, kLeft - kNext>(f, df_da, a);
    result.slopes[Dual<kSet>::template kIndex<kNext>] = df_da * a.template Slope<kNext>();
    return result;
  }
}

// f(a, b), from its value and its two derivatives.
template <unsigned kA, unsigned kB, unsigned kLeft = kA | kB>
RANKMUX_HOST_DEVICE Dual<kA | kB> Chain(double f, double df_da, const Dual<kA>& a, double df_db,
                                        const Dual<kB>& b) {
  if constexpr (kLeft == 0) {
    return {f, {}};
  } else {
    constexpr unsigned kNext = kLeft & ~(kLeft - 1);
    Dual<kA | kB> result = Chain<kA, kB, kLeft - kNext>(f, df_da, a, df_db, b);
    double& slope = result.slopes[Dual<kA | kB>::template kIndex<kNext>];
    if constexpr ((kB & kNext) == 0) {
      slope = df_da * a.template Slope<kNext>();
    } else if constexpr ((kA & kNext) == 0) {
      slope = df_db * b.template Slope<kNext>();
    } else {
      slope = df_da * a.template Slope<kNext>() + df_db * b.template Slope<kNext>();
    }
    return result;
  }
}

template <unsigned kA, unsigned kB>
RANKMUX_HOST_DEVICE Dual<kA | kB> operator+(const Dual<kA>& a, const Dual<kB>& b) {
  return Chain(a.value + b.value, 1, a, 1, b);
}
template <unsigned kA, unsigned kB>
RANKMUX_HOST_DEVICE Dual<kA | kB> operator-(const Dual<kA>& a, const Dual<kB>& b) {
  return Chain(a.value - b.value, 1, a, -1, b);
}
template <unsigned kA, unsigned kB>
RANKMUX_HOST_DEVICE Dual<kA | kB> operator*(const Dual<kA>& a, const Dual<kB>& b) {
  return Chain(a.value * b.value, b.value, a, a.value, b);
}
template <unsigned kA, unsigned kB>
RANKMUX_HOST_DEVICE Dual<kA | kB> operator/(const Dual<kA>& a, const Dual<kB>& b) {
  const double inverse = 1 / b.value;
  const double quotient = a.value * inverse;
  return Chain(quotient, inverse, a, -quotient * inverse, b);
}

template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> operator-(const Dual<kSet>& a) {
  return Chain(-a.value, -1, a);
}
template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> operator+(const Dual<kSet>& a, double b) {
  return {a.value + b, a.slopes};
}
template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> operator+(double a, const Dual<kSet>& b) {
  return b + a;
}
template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> operator-(const Dual<kSet>& a, double b) {
  return a + -b;
}
template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> operator-(double a, const Dual<kSet>& b) {
  return -b + a;
}
template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> operator*(const Dual<kSet>& a, double b) {
  return Chain(a.value * b, b, a);
}
template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> operator*(double a, const Dual<kSet>& b) {
  return b * a;
}
template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> operator/(const Dual<kSet>& a, double b) {
  return a * (1 / b);
}
template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> operator/(double a, const Dual<kSet>& b) {
  const double inverse = 1 / b.value;
  const double quotient = a * inverse;
  return Chain(quotient, -quotient * inverse, b);
}

// Of a double or a dual number.
template <int kExponent, typename Number>
RANKMUX_HOST_DEVICE Number Pow(const Number& x) {
  static_assert(kExponent > 0);
  if constexpr (kExponent == 1) {
    return x;
  } else if constexpr (kExponent % 2 == 0) {
    return Pow<kExponent / 2>(x * x);
  } else {
    return x * Pow<kExponent - 1>(x);
  }
}

// c0 + c1 x + c2 x^2 + ...
template <typename Number, typename... Higher>
RANKMUX_HOST_DEVICE Number Polynomial(const Number& x, double c0, double c1, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return c0 + x * c1;
  } else {
    return c0 + x * Polynomial(x, c1, higher...);
  }
}

// REQUIRES: x > 0.
template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> Sqrt(const Dual<kSet>& x) {
  const double root = sqrt(x.value);
  return Chain(root, 0.5 / root, x);
}

// REQUIRES: x > 0.
template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> Cbrt(const Dual<kSet>& x) {
  const double root = cbrt(x.value);
  return Chain(root, root / (3 * x.value), x);
}

template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> Exp(const Dual<kSet>& x) {
  const double power = exp(x.value);
  return Chain(power, power, x);
}

template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> Expm1(const Dual<kSet>& x) {
  const double less_one = expm1(x.value);
  return Chain(less_one, less_one + 1, x);
}

template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> Log1p(const Dual<kSet>& x) {
  return Chain(log1p(x.value), 1 / (1 + x.value), x);
}

template <unsigned kSet>
RANKMUX_HOST_DEVICE Dual<kSet> Asinh(const Dual<kSet>& x) {
  return Chain(asinh(x.value), 1 / sqrt(1 + x.value * x.value), x);
}

// Raises or lowers the value and keeps the slopes. CP2K and libxc apply no chain rule to their
// floors and ceilings: they return the slopes of the point that they moved to.
template <unsigned kSet>
RANKMUX_HOST_DEVICE void Raise(Dual<kSet>& x, double floor) {
  if (x.value < floor) x.value = floor;
}
template <unsigned kSet>
RANKMUX_HOST_DEVICE void Lower(Dual<kSet>& x, double ceiling) {
  if (x.value > ceiling) x.value = ceiling;
}

}  // namespace rankmux::xc::formulas

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_DUAL_H_
