// The step from W to the energy, for the CPU and the GPU: singles, permutations and denominator.

#ifndef RANKMUX_KERNELS_TRIPLES_ENERGY_H_
#define RANKMUX_KERNELS_TRIPLES_ENERGY_H_

#include <cstdint>
#include <vector>

#include "kernels/backend/host_device.h"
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

// The real part of conj(x) y.
RANKMUX_HOST_DEVICE double Dot(double x, double y) { return x * y; }
RANKMUX_HOST_DEVICE double Dot(Complex x, Complex y) { return x.re * y.re + x.im * y.im; }

// Three occupied orbitals i >= j >= k. They stand for all their permutations, which share a
// denominator.
struct alignas(8) Holes {
  int16_t i, j, k;
};

// Lists all Holes except those with i = j = k, which add nothing. They are ordered in small cubes,
// so that neighbours in the list read the same cache lines of W in every permutation.
inline std::vector<Holes> AllHoles(int no) {
  constexpr int kSide = 4;
  std::vector<Holes> all;
  for (int k0 = 0; k0 < no; k0 += kSide) {
    for (int j0 = k0; j0 < no; j0 += kSide) {
      for (int i0 = j0; i0 < no; i0 += kSide) {
        for (int n = 0; n < kSide * kSide * kSide; ++n) {
          const Holes holes = {static_cast<int16_t>(i0 + n % kSide),
                               static_cast<int16_t>(j0 + n / kSide % kSide),
                               static_cast<int16_t>(k0 + n / kSide / kSide)};
          const auto [i, j, k] = holes;
          if (i < no && i >= j && j >= k && i > k) all.push_back(holes);
        }
      }
    }
  }
  return all;
}

// The energy of one tuple. Number is double or Complex.
template <class Number>
class TupleEnergy {
 public:
  // `w_j` is null without (cT).
  RANKMUX_HOST_DEVICE TupleEnergy(const Layout& layout, const Panels& panels, Tuple tuple,
                                  const double* ei, const double* w, const double* w_j)
      : no_(layout.no), ei_(ei), w_(Numbers(w)), w_j_(Numbers(w_j)) {
    const auto [a, b, c] = tuple;
    const double* singles[] = {panels.Single(kA, a), panels.Single(kB, b), panels.Single(kC, c)};
    const double* others[] = {panels.Pair(kB, b, kC, c), panels.Pair(kA, a, kC, c),
                              panels.Pair(kA, a, kB, b)};
    for (int role = 0; role < 3; ++role) {
      t1_[role] = Numbers(singles[role] + layout.t1());
      v_[role] = Numbers(others[role] + layout.vpphh());
      ea_ += singles[role][layout.ea()];
    }
    weight_ = a == b || b == c ? 1 : 2;
  }

  RANKMUX_HOST_DEVICE void Add(Holes holes) {
    const int i = holes.i, j = holes.j, k = holes.k;
    const int orders[6][3] = {{i, j, k}, {j, k, i}, {k, i, j}, {i, k, j}, {j, i, k}, {k, j, i}};
    int places[6];
    Number w[6], z[6];
    for (int n = 0; n < 6; ++n) {
      const auto [p, q, r] = orders[n];
      places[n] = p + no_ * (q + no_ * r);
      w[n] = w_[places[n]];
      z[n] = w[n] + t1_[kA][p] * v_[kA][q + no_ * r] + t1_[kB][q] * v_[kB][p + no_ * r] +
             t1_[kC][r] * v_[kC][p + no_ * q];
    }
    const Number even = z[0] + z[1] + z[2], odd = z[3] + z[4] + z[5];
    double t_sum = 0, ct_sum = 0;
    for (int n = 0; n < 6; ++n) {
      const Number r = 3 * z[n] + (n < 3 ? even + -2 * odd : odd + -2 * even);
      t_sum += Dot(w[n], r);
      if (w_j_ != nullptr) ct_sum += Dot(w_j_[places[n]], r);
    }
    const double factor = (i == j || j == k ? 0.5 : 1) * weight_ / (ei_[i] + ei_[j] + ei_[k] - ea_);
    t += factor * t_sum;
    ct += factor * ct_sum;
  }

  double t = 0, ct = 0;  // Of the holes added so far.

 private:
  RANKMUX_HOST_DEVICE static const Number* Numbers(const double* data) {
    return reinterpret_cast<const Number*>(data);
  }

  int no_;
  double ea_ = 0, weight_;
  const double* ei_;
  const Number *w_, *w_j_;
  const Number* t1_[3];  // By role: T1 of that virtual.
  const Number* v_[3];   // By role: Vpphh of the other two virtuals.
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_ENERGY_H_
