// How the tensors are stored for the products. docs/triples-api.md has the equations.
//
// The sums over particles e and holes l are one sum over m, which runs fastest:
//
//   A_x[p, q; e] = T2[x, e, p, q]        A_x[p, q; nv + l] = -conj(Vhhhp[q, p, l, x])
//   B_yz[r; e]   = Vppph[y, z, e, r]     B_yz[r; nv + l]   = T2[y, z, l, r]
//
// W[i, j, k] is the sum of A_a[i, j] . B_bc[k] over the six orders of (a, i), (b, j) and (c, k).
// For (cT), a second set of A and B has J in place of V.
//
// The data are stored as two kinds of record. The "single" of a virtual x has A_x, T1[x, :],
// Fph[x, :] and ea[x]. The "pair" of y and z has B_yz and Vpphh[y, z, :, :]. So any box of tuples
// needs only a few runs of consecutive records.
//
// In an open shell each hole has the spin of its virtual, and m that of q, which is that of y.
// Where two spins are alike, A_x is antisymmetric in p and q, and a pair in y and z. Such pairs are
// valid only for y < z.
//
// With density fitting, a single also has the factors Lpp[x, :, :] and Lph[x, :, :]. No pair is
// stored then: fitted_pairs.h says how one is built from two singles.

#ifndef RANKMUX_KERNELS_TRIPLES_LAYOUT_H_
#define RANKMUX_KERNELS_TRIPLES_LAYOUT_H_

#include <cstdint>

#include "base/rounding.h"
#include "kernels/backend/host_device.h"
#include "kernels/triples/tuples.h"

namespace rankmux::triples {

// Rows of A and B are padded with zeros to a multiple of this many doubles, a GPU's cache line.
inline constexpr int kLine = 16;

// Sizes and offsets count doubles. The arguments s and t are spins: those of x and q in a single,
// and of y and z in a pair.
struct Layout {
  // The length of a row of A or B whose m has this spin, without padding and with it.
  RANKMUX_HOST_DEVICE int terms(int spin) const { return (nv[spin] + no[spin]) * width; }
  RANKMUX_HOST_DEVICE int64_t row(int spin) const { return RoundUp(terms(spin), kLine); }

  // Offsets within a single, and its size. Factor m is Lpp[x, m], or past nv Lph[x, m - nv].
  RANKMUX_HOST_DEVICE int64_t A(int s, int t, int set, int p, int q) const {
    return (t == 0 ? 0 : row(0) * no[s] * no[0]) + ((set * no[t] + q) * no[s] + p) * row(t);
  }
  RANKMUX_HOST_DEVICE int64_t t1(int s) const {
    return (row(0) * sets * no[0] + row(1) * no[1]) * no[s];
  }
  RANKMUX_HOST_DEVICE int64_t fock(int s) const { return t1(s) + int64_t{no[s]} * width; }
  RANKMUX_HOST_DEVICE int64_t ea(int s) const { return fock(s) + int64_t{no[s]} * width; }
  RANKMUX_HOST_DEVICE int64_t factor_row() const { return RoundUp(naux, kLine); }
  RANKMUX_HOST_DEVICE int64_t Factor(int s, int m) const {
    return RoundUp(ea(s) + 1, int64_t{kLine}) + m * factor_row();
  }
  int64_t single(int s) const { return Factor(s, nv[s] + no[s]); }

  // Offsets within a pair, and its size.
  RANKMUX_HOST_DEVICE int64_t B(int s, int t, int set, int r) const {
    return (set * no[t] + r) * row(s);
  }
  RANKMUX_HOST_DEVICE int64_t vpphh(int s, int t) const { return B(s, t, sets, 0); }
  int64_t pair(int s, int t) const {
    return RoundUp(vpphh(s, t) + int64_t{no[s]} * no[t] * width, kLine);
  }

  RANKMUX_HOST_DEVICE bool IsAntisymmetric(int s, int t) const { return is_open && s == t; }
  bool is_fitted() const { return naux > 0; }

  int no[2], nv[2];  // By spin. A closed shell has none of the second.
  int width;         // The doubles of an element.
  int sets;          // The sets of A and B: 2 with (cT), and else 1.
  int naux;          // The fitting functions.
  bool is_open, has_fock;
};

// A rectangular array of records, whose first is that of the virtuals (y, z).
struct Panel {
  RANKMUX_HOST_DEVICE double* At(int other_y, int other_z = 0) const {
    return data + (other_y - y) * y_stride + (other_z - z) * z_stride;
  }

  double* data;
  int64_t y_stride, z_stride;
  int y, z;
};

// Where the records of a box are. of[r][s] has the pairs whose virtuals have the roles r and s, and
// of[r][r] has the singles of role r.
struct Panels {
  RANKMUX_HOST_DEVICE const double* Pair(Role first, int y, Role second, int z) const {
    return of[first][second].At(y, z);
  }
  RANKMUX_HOST_DEVICE const double* Single(Role role, int x) const { return of[role][role].At(x); }

  Panel of[3][3];
};

// What a box needs of one of its Panels.
struct Records {
  Records() = default;
  Records(const Box& box, Role first, Role second)
      : s(box.spin_case.SpinOf(first)),
        t(box.spin_case.SpinOf(second)),
        ys(box.spans[first]),
        zs(first == second ? Span{0, 1} : box.spans[second]) {}

  // These records side by side, each of `length` doubles.
  Panel PackedAt(double* data, int64_t length) const {
    return {data, zs.size() * length, length, ys.begin, zs.begin};
  }

  bool operator==(const Records&) const = default;

  int s = 0, t = 0;
  Span ys, zs;
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_LAYOUT_H_
