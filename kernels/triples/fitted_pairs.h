// With density fitting, the integrals of a pair are one product of the factors in two singles:
//
//   I_yz[r; m] = Factor m of y . Factor (nv + r) of z
//
// That is Vppph[y, z, m, r] for a particle m, and Vpphh[y, z, m - nv, r] for a hole. The product is
// written where B_yz belongs, and the pair is then completed element by element.

#ifndef RANKMUX_KERNELS_TRIPLES_FITTED_PAIRS_H_
#define RANKMUX_KERNELS_TRIPLES_FITTED_PAIRS_H_

#include "kernels/backend/host_device.h"
#include "kernels/triples/layout.h"

namespace rankmux::triples {

struct FittedPair {
  RANKMUX_HOST_DEVICE bool is_valid() const { return !layout.IsAntisymmetric(s, t) || y < z; }

  // In each row, the first element that needs Complete. Those before it are already final.
  RANKMUX_HOST_DEVICE int first_element() const {
    return layout.IsAntisymmetric(s, t) ? 0 : layout.nv[s];
  }

  // Completes element m of row r, which may be padding.
  RANKMUX_HOST_DEVICE void Complete(int r, int m) const {
    const int64_t place = layout.B(s, t, 0, r) + m;
    const int l = m - layout.nv[s];
    if (l >= layout.no[s]) {
      pair[place] = 0;
      return;
    }
    const double integral = pair[place] - (layout.IsAntisymmetric(s, t) ? mirror[place] : 0);
    if (l >= 0) pair[layout.vpphh(s, t) + (l + layout.no[s] * r)] = integral;
    pair[place] = l < 0 ? integral : single_of_y[layout.A(s, t, 0, l, r) + z];
  }

  const Layout& layout;
  int s, t, y, z;
  const double* single_of_y;
  double* pair;          // Holds I_yz.
  const double* mirror;  // Holds I_zy.
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_FITTED_PAIRS_H_
