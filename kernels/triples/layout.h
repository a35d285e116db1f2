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
// All that belongs to a virtual x is one record, its single: A_x, T1[x, :] and ea[x]. A pair has
// B_yz and Vpphh[y, z, :, :]. So any box of tuples needs a few runs of records.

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

  // Within a single.
  RANKMUX_HOST_DEVICE int64_t A(int set, int p, int q) const {
    return ((set * no + q) * no + p) * row;
  }
  RANKMUX_HOST_DEVICE int64_t t1() const { return A(sets, 0, 0); }
  RANKMUX_HOST_DEVICE int64_t ea() const { return t1() + int64_t{no} * width; }
  int64_t single() const { return RoundUp(ea() + 1, kLine); }

  // Within a pair.
  RANKMUX_HOST_DEVICE int64_t B(int set, int r) const { return (set * no + r) * row; }
  RANKMUX_HOST_DEVICE int64_t vpphh() const { return B(sets, 0); }
  int64_t pair() const { return RoundUp(vpphh() + int64_t{no} * no * width, kLine); }

  // One W, with i fastest.
  RANKMUX_HOST_DEVICE int64_t cube() const { return int64_t{no} * no * no * width; }

  // Of one tuple, as they are really done.
  double flops() const { return 12.0 * sets * static_cast<double>(cube() * row); }

  int no, nv;
  int width;  // The doubles of an element.
  int sets;
  int64_t row;
};

// A rectangle of records, from (y, z) on.
struct Panel {
  const double* data;
  int64_t y_stride, z_stride;
  int y, z;
};

// Where the records of a box are, by the roles of their virtuals. Singles are on the diagonal.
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
