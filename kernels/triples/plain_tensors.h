// The tensors of a job by their indices, for the reference.

#ifndef RANKMUX_KERNELS_TRIPLES_PLAIN_TENSORS_H_
#define RANKMUX_KERNELS_TRIPLES_PLAIN_TENSORS_H_

#include <complex>
#include <cstdint>

#include "kernels/triples/host_tensors.h"

namespace rankmux::triples {

// An occupied orbital or a virtual one. All of a closed shell have spin 0.
struct Orbital {
  int spin, index;
};

// For an open shell these are the tensors of spin orbitals: antisymmetric, and zero where the spins
// do not match. Set 1 has J in place of V.
class PlainTensors {
 public:
  using Number = std::complex<double>;

  explicit PlainTensors(const HostTensors& host_tensors) : host_(host_tensors) {}

  double Ei(Orbital i) const { return host_.ei()[i.spin * at_.no[0] + i.index]; }
  double Ea(Orbital a) const { return Single(a)[at_.ea(a.spin)]; }
  Number T1(Orbital a, Orbital i) const { return OneBody(at_.t1(a.spin), a, i); }
  Number Fph(Orbital a, Orbital i) const { return OneBody(at_.fock(a.spin), a, i); }

  Number T2(Orbital a, Orbital b, Orbital i, Orbital j) const {
    return BySpins(a, b, i, j, [&](Orbital x, Orbital e) { return A(0, x, i, j, e.index); });
  }

  Number Vhhhp(int set, Orbital i, Orbital j, Orbital k, Orbital a) const {
    return BySpins(i, j, k, a, [&](Orbital q, Orbital p) {
      return -std::conj(A(set, a, p, q, at_.nv[k.spin] + k.index));
    });
  }

  Number Vppph(int set, Orbital a, Orbital b, Orbital c, Orbital i) const {
    return OfPair(a, b, c, i, [&](Orbital y, Orbital z) {
      if (at_.is_fitted()) return Fitted(y, c.index, z, i);
      return At(Pair(y, z) + at_.B(y.spin, z.spin, set, i.index), c.index);
    });
  }

  Number Vpphh(Orbital a, Orbital b, Orbital i, Orbital j) const {
    return OfPair(a, b, i, j, [&](Orbital y, Orbital z) {
      if (at_.is_fitted()) return Fitted(y, at_.nv[y.spin] + i.index, z, j);
      return At(Pair(y, z) + at_.vpphh(y.spin, z.spin), i.index + at_.no[i.spin] * j.index);
    });
  }

 private:
  const double* Single(Orbital x) const { return host_.Singles(x.spin).At(x.index); }
  const double* Pair(Orbital y, Orbital z) const {
    return host_.Pairs(y.spin, z.spin).At(y.index, z.index);
  }
  Number At(const double* data, int64_t i) const {
    return at_.width == 2 ? Number(data[2 * i], data[2 * i + 1]) : data[i];
  }
  Number OneBody(int64_t offset, Orbital a, Orbital i) const {
    return a.spin == i.spin ? At(Single(a) + offset, i.index) : 0;
  }
  Number A(int set, Orbital x, Orbital p, Orbital q, int m) const {
    return At(Single(x) + at_.A(p.spin, q.spin, set, p.index, q.index), m);
  }

  Number Fitted(Orbital y, int m, Orbital z, Orbital r) const {
    const double *left = Single(y) + at_.Factor(y.spin, m),
                 *right = Single(z) + at_.Factor(z.spin, at_.nv[z.spin] + r.index);
    double sum = 0;
    for (int x = 0; x < at_.naux; ++x) sum += left[x] * right[x];
    return sum;
  }

  // The element [p, q, r, s], of which stored(p, q) knows the blocks where p has the spin of r.
  template <class Stored>
  static Number BySpins(Orbital p, Orbital q, Orbital r, Orbital s, Stored stored) {
    if (p.spin + q.spin != r.spin + s.spin) return 0;
    return p.spin == r.spin ? stored(p, q) : -stored(q, p);
  }

  // Factors give the plain integrals. Stored pairs of like spins are antisymmetrised for y < z.
  template <class Stored>
  Number OfPair(Orbital a, Orbital b, Orbital r, Orbital s, Stored stored) const {
    return BySpins(a, b, r, s, [&](Orbital y, Orbital z) {
      if (!at_.IsAntisymmetric(y.spin, z.spin)) return stored(y, z);
      if (at_.is_fitted() || y.index == z.index) return stored(y, z) - stored(z, y);
      return y.index < z.index ? stored(y, z) : -stored(z, y);
    });
  }

  const HostTensors& host_;
  const Layout at_ = host_.layout();
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_PLAIN_TENSORS_H_
