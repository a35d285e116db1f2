// How the tensors are stored for the products. docs/triples.md has the equations.
//
// The sums over particles e and holes l are one sum over m, which runs fastest:
//
//   A_x[p, q; e] = T2[x, e, p, q]        A_x[p, q; nv + l] = -conj(Vhhhp[q, p, l, x])
//   B_yz[r; e]   = Vppph[y, z, e, r]     B_yz[r; nv + l]   = T2[y, z, l, r]
//
// W[i, j, k] is the sum of A_a[i, j] . B_bc[k] over the six orders of (a, i), (b, j) and (c, k).
// For (cT), a second set of A and B has J in place of V.
//
// The data are stored as two kinds of record. The "single" of a virtual x has A_x, T1[x, :] and
// ea[x]. The "pair" of y and z has B_yz and Vpphh[y, z, :, :]. So any box of tuples needs only a
// few runs of consecutive records.

#ifndef RANKMUX_KERNELS_TRIPLES_LAYOUT_H_
#define RANKMUX_KERNELS_TRIPLES_LAYOUT_H_

#include <cstdint>

#include "base/rounding.h"
#include "kernels/backend/host_device.h"
#include "kernels/triples/tuples.h"

namespace rankmux::triples {

inline constexpr int kMaxOccupied = 1000;
inline constexpr int kMaxVirtual = 10000;

// Rows of A and B are padded with zeros to a multiple of this many doubles, a GPU's cache line.
inline constexpr int kLine = 16;

// Sizes and offsets count doubles.
struct Layout {
  Layout(int no, int nv, bool is_complex, bool with_ct)
      : no(no),
        nv(nv),
        width(is_complex ? 2 : 1),
        sets(with_ct ? 2 : 1),
        row(RoundUp(int64_t{nv + no} * width, kLine)) {}

  // Offsets within a single, and its size.
  RANKMUX_HOST_DEVICE int64_t A(int set, int p, int q) const {
    return ((set * no + q) * no + p) * row;
  }
  RANKMUX_HOST_DEVICE int64_t t1() const { return A(sets, 0, 0); }
  RANKMUX_HOST_DEVICE int64_t ea() const { return t1() + int64_t{no} * width; }
  int64_t single() const { return RoundUp(ea() + 1, kLine); }

  // Offsets within a pair, and its size.
  RANKMUX_HOST_DEVICE int64_t B(int set, int r) const { return (set * no + r) * row; }
  RANKMUX_HOST_DEVICE int64_t vpphh() const { return B(sets, 0); }
  int64_t pair() const { return RoundUp(vpphh() + int64_t{no} * no * width, kLine); }

  // The size of one tuple's W[i, j, k], in which i runs fastest.
  RANKMUX_HOST_DEVICE int64_t cube() const { return int64_t{no} * no * no * width; }

  // The floating-point operations for one tuple, including those on the padding of rows.
  double flops() const { return 12.0 * sets * static_cast<double>(cube() * row); }

  int no, nv;
  int width;    // The doubles of an element.
  int sets;     // The sets of A and B: 2 with (cT), and else 1.
  int64_t row;  // The length of a row of A or B, with padding.
};

// A rectangular array of records, whose first is that of the virtuals (y, z).
struct Panel {
  const double* data;
  int64_t y_stride, z_stride;
  int y, z;
};

// Where the records of a box are. of[r][s] has the pairs whose virtuals have the roles r and s, and
// of[r][r] has the singles of role r.
struct Panels {
  RANKMUX_HOST_DEVICE const double* Pair(Role first, int y, Role second, int z) const {
    const Panel& panel = of[first][second];
    return panel.data + (y - panel.y) * panel.y_stride + (z - panel.z) * panel.z_stride;
  }
  RANKMUX_HOST_DEVICE const double* Single(Role role, int x) const {
    return Pair(role, x, role, 0);
  }

  Panel of[3][3];
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_LAYOUT_H_
