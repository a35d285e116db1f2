// The step from the products to the energy, for the CPU and the GPU: singles, permutations and
// denominator.
//
// It starts from X[i, j, k], the sum of a tuple's products. For a closed shell that is W. For an
// open one, W is X antisymmetrised in the holes of like spin. So there X leaves out what
// antisymmetry repeats: the terms with a pair of like spins in falling order, and one triangle of
// each antisymmetric A_x. Of a closed shell's six products, that leaves the work of 4 for mixed
// spins, and of 1.5 for like spins.

#ifndef RANKMUX_KERNELS_TRIPLES_ENERGY_H_
#define RANKMUX_KERNELS_TRIPLES_ENERGY_H_

#include <type_traits>

#include "kernels/backend/host_device.h"
#include "kernels/triples/holes.h"
#include "kernels/triples/layout.h"

namespace rankmux::triples {

struct alignas(16) Complex {
  double re, im;

  RANKMUX_HOST_DEVICE friend Complex operator+(Complex x, Complex y) {
    return {x.re + y.re, x.im + y.im};
  }
  RANKMUX_HOST_DEVICE friend Complex operator*(double x, Complex y) { return {x * y.re, x * y.im}; }
  RANKMUX_HOST_DEVICE friend Complex operator*(Complex x, Complex y) {
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
  }
};

// The doubles of a number.
template <class Number>
inline constexpr int kWidthOf = std::is_same_v<Number, Complex> ? 2 : 1;

// The real part of conj(x) y.
RANKMUX_HOST_DEVICE double Dot(double x, double y) { return x * y; }
RANKMUX_HOST_DEVICE double Dot(Complex x, Complex y) { return x.re * y.re + x.im * y.im; }

// The energy of one tuple. Number is double or Complex.
template <class Number, Spins kSpins>
class TupleEnergy {
 public:
  // `ei` has the energies of alpha's holes, and then of beta's.
  RANKMUX_HOST_DEVICE TupleEnergy(const Layout& layout, const SpinCase& spin_case,
                                  const Panels& panels, Tuple tuple, const double* ei)
      : has_fock_(layout.has_fock) {
    const auto [a, b, c] = tuple;
    const double* singles[] = {panels.Single(kA, a), panels.Single(kB, b), panels.Single(kC, c)};
    const double* others[] = {panels.Pair(kB, b, kC, c), panels.Pair(kA, a, kC, c),
                              panels.Pair(kA, a, kB, b)};
    const auto spin_of = [&](Role role) {
      return kSpins == Spins::kSummed ? 0 : spin_case.SpinOf(kSpins == Spins::kMixed ? role : kA);
    };
    for (const Role role : {kA, kB, kC}) {
      const int own = spin_of(role), s = spin_of(role == kA ? kB : kA), t = spin_of(kC);
      of_[role] = {.ei = ei + own * layout.no[0],
                   .t1 = Numbers(singles[role] + layout.t1(own)),
                   .others = Numbers(others[role]),
                   .fock = layout.no[own],
                   .t2 = layout.nv[s],
                   .t2_stride = static_cast<int>(layout.row(s)) / kWidthOf<Number>,
                   .v = static_cast<int>(layout.vpphh(s, t)) / kWidthOf<Number>,
                   .v_stride = layout.no[s]};
      ea_ += singles[role][layout.ea(own)];
    }
    weight_ = a == b || b == c ? 1 : 2;
  }

  // x(set, i, j, k) is an element of X. Set 1 is asked for only `with_ct`.
  template <class X>
  RANKMUX_HOST_DEVICE void Add(Holes holes, const X& x, bool with_ct) {
    const int i = holes.i, j = holes.j, k = holes.k;
    const double gap = of_[kA].ei[i] + of_[kB].ei[j] + of_[kC].ei[k] - ea_;
    if constexpr (kSpins == Spins::kSummed) {
      AddSummed(i, j, k, gap, x, with_ct);
    } else {
      AddAntisymmetrised(i, j, k, gap, x);
    }
  }

  double t = 0, ct = 0;  // Of the holes added so far.

 private:
  struct OfRole {
    const double* ei;
    const Number* t1;                // Of this role's virtual.
    const Number* others;            // The pair of the other two.
    int fock;                        // An offset from `t1`.
    int t2, t2_stride, v, v_stride;  // In that pair.
  };

  RANKMUX_HOST_DEVICE static const Number* Numbers(const double* data) {
    return reinterpret_cast<const Number*>(data);
  }

  // Adds T1 Vpphh, or else Fph T2, to an element of X. Antisymmetrising doubles a term whose pair
  // is antisymmetric already.
  template <bool kFock>
  RANKMUX_HOST_DEVICE Number WithSingles(Number z, const int (&holes)[3]) const {
    for (const Role role : {kA, kB, kC}) {
      const OfRole& of = of_[role];
      const int own = holes[role], l = holes[role == kA ? kB : kA], r = holes[role == kC ? kB : kC];
      const Number term = kFock ? of.t1[of.fock + own] * of.others[of.t2 + l + of.t2_stride * r]
                                : of.t1[own] * of.others[of.v + l + of.v_stride * r];
      const bool is_doubled = kSpins == Spins::kAlike || (kSpins == Spins::kMixed && role == kA);
      z = z + (is_doubled ? 0.5 * term : term);
    }
    return z;
  }

  template <class X>
  RANKMUX_HOST_DEVICE void AddSummed(int i, int j, int k, double gap, const X& x, bool with_ct) {
    const int orders[6][3] = {{i, j, k}, {j, k, i}, {k, i, j}, {i, k, j}, {j, i, k}, {k, j, i}};
    Number w[6], z[6];
    for (int n = 0; n < 6; ++n) w[n] = x(0, orders[n][0], orders[n][1], orders[n][2]);
    for (int n = 0; n < 6; ++n) z[n] = WithSingles<false>(w[n], orders[n]);
    if (has_fock_) {
      for (int n = 0; n < 6; ++n) z[n] = WithSingles<true>(z[n], orders[n]);
    }
    const Number even = z[0] + z[1] + z[2], odd = z[3] + z[4] + z[5];
    double t_sum = 0, ct_sum = 0;
    for (int n = 0; n < 6; ++n) {
      const Number r = 3 * z[n] + (n < 3 ? even + -2 * odd : odd + -2 * even);
      t_sum += Dot(w[n], r);
      if (with_ct) ct_sum += Dot(x(1, orders[n][0], orders[n][1], orders[n][2]), r);
    }
    const double factor = (i == j || j == k ? 0.5 : 1) * weight_ / gap;
    t += factor * t_sum;
    ct += factor * ct_sum;
  }

  template <class X>
  RANKMUX_HOST_DEVICE void AddAntisymmetrised(int i, int j, int k, double gap, const X& x) {
    const int orders[6][3] = {{i, j, k}, {i, k, j}, {j, k, i}, {j, i, k}, {k, i, j}, {k, j, i}};
    constexpr int kOrders = kSpins == Spins::kAlike ? 6 : 2;
    const auto sign = [](int n) { return n % 2 == 0 ? 1.0 : -1.0; };
    Number w = {}, z = {};
    for (int n = 0; n < kOrders; ++n) {
      const Number element = x(0, orders[n][0], orders[n][1], orders[n][2]);
      w = w + sign(n) * element;
      z = z + sign(n) * WithSingles<false>(element, orders[n]);
    }
    if (has_fock_) {
      for (int n = 0; n < kOrders; ++n) z = z + sign(n) * WithSingles<true>({}, orders[n]);
    }
    t += Dot(w, z) / gap;
  }

  OfRole of_[3];
  double ea_ = 0, weight_;
  bool has_fock_;
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_ENERGY_H_
