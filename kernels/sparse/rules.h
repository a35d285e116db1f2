// What a product's options come to, for the CPU and the GPU. These are the rules of DBCSR and DBM,
// down to which numbers are rounded to float, since the products that they skip are part of CP2K's
// results.

#ifndef RANKMUX_KERNELS_SPARSE_RULES_H_
#define RANKMUX_KERNELS_SPARSE_RULES_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/backend/host_device.h"
#include "kernels/sparse/product.h"

namespace rankmux::sparse {

// The limits of an axis, in terms of its blocks.
struct Window {
  static Window Of(const Axis& axis);
  Window Within(const Panel& panel) const;  // It may reach no block.

  // Whether some of this block lies within the limits.
  RANKMUX_HOST_DEVICE bool Reaches(int block) const { return block >= first && block <= last; }

  RANKMUX_HOST_DEVICE bool Contains(int block, int element) const {
    return Reaches(block) && (block > first || element >= begin_in_first) &&
           (block < last || element < end_in_last);
  }

  int32_t first, last;
  int32_t begin_in_first, end_in_last;
  bool cuts_begin, cuts_end;
};

// Which blocks of the result are dropped.
enum class Filter : uint8_t { kNone, kBySquares, kByFloatNorm };

// The engines treat both operands alike: op(A) and the transpose of op(B) each have lines, which
// are the block rows or block columns of C, by the inner dimension.
struct OperandRules {
  Window lines;
  Symmetry symmetry;
  bool flips;  // A stored block's row is its inner index.

  // The norm is float(scale_outside * float(sum of (scale_inside * value)^2)).
  double scale_inside;
  float scale_outside;

  RANKMUX_HOST_DEVICE float Norm(double squares) const {
    return scale_outside * static_cast<float>(squares);
  }
};

// Where an operand has a stored block, or the mirror image that its symmetry implies.
struct Placement {
  RANKMUX_HOST_DEVICE Placement(const OperandRules& operand, Block stored, bool mirrored)
      : transposes(operand.flips != mirrored),
        line(transposes ? stored.column : stored.row),
        inner(transposes ? stored.row : stored.column),
        sign(mirrored && operand.symmetry == Symmetry::kAntisymmetric ? -1 : 1) {}

  bool transposes;
  int32_t line, inner;
  double sign;
};

struct Rules {
  static Rules Of(const Product& product);

  // A product is skipped if its two norms multiply to less than this. `blocks` are those that its
  // row of op(A) has.
  RANKMUX_HOST_DEVICE float Threshold(int blocks) const {
    const float share = static_cast<float>(eps) / static_cast<float>(std::max(blocks, 1));
    return share * share;
  }

  // A negative norm marks a block that is never multiplied.
  RANKMUX_HOST_DEVICE float NormOf(float norm, bool is_empty) const {
    return is_empty && sets_empty_blocks_aside ? -1 : norm;
  }
  static RANKMUX_HOST_DEVICE bool IsSkipped(float norm_of_a, float norm_of_b, float threshold) {
    return norm_of_a * norm_of_b < threshold || norm_of_a < 0 || norm_of_b < 0;
  }

  // Of the two blocks of a symmetric C that mirror each other, only one is computed. They are
  // chosen like the squares of a chessboard, which gives each row the same work.
  RANKMUX_HOST_DEVICE bool Computes(Block block) const {
    return c_symmetry == Symmetry::kNone || block.row == block.column ||
           (block.row < block.column) == ((block.row + block.column) % 2 == 0);
  }
  RANKMUX_HOST_DEVICE Block Computed(Block stored) const {
    return Computes(stored) ? stored : Block{stored.column, stored.row};
  }
  RANKMUX_HOST_DEVICE bool IsStoredTransposed(Block computed) const {
    return c_symmetry != Symmetry::kNone && computed.row > computed.column;
  }
  RANKMUX_HOST_DEVICE Block Stored(Block computed) const {
    return IsStoredTransposed(computed) ? Block{computed.column, computed.row} : computed;
  }
  RANKMUX_HOST_DEVICE double AlphaFor(Block computed) const {
    return IsStoredTransposed(computed) && c_symmetry == Symmetry::kAntisymmetric ? -alpha : alpha;
  }

  // What element (x, y) of a stored block of the old C becomes. REQUIRES: reads_old_c.
  RANKMUX_HOST_DEVICE double Scaled(double old, Block stored, int x, int y) const {
    if (!a.lines.Contains(stored.row, x) || !b.lines.Contains(stored.column, y)) return old;
    return beta == 0 ? 0 : beta * old;
  }

  // Whether the final filter keeps a block with this sum of squares.
  RANKMUX_HOST_DEVICE bool Keeps(double squares, bool is_empty) const {
    if (filter == Filter::kNone) return true;
    if (is_empty) return sets_empty_blocks_aside;
    return filter == Filter::kBySquares ? !(squares < eps * eps)
                                        : !(static_cast<float>(sqrt(squares)) < eps);
  }

  OperandRules a, b;
  Window inner;
  Symmetry c_symmetry;
  double alpha, beta, eps;
  Filter filter;
  bool skips;  // Whether any threshold can be above zero.
  bool retains_sparsity;
  bool keeps_old_c, reads_old_c;  // Its blocks, and their values.
  bool sets_empty_blocks_aside;   // Blocks without elements are neither multiplied nor filtered.
};

}  // namespace rankmux::sparse

#endif  // RANKMUX_KERNELS_SPARSE_RULES_H_
