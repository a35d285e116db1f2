// One tile of a matrix product whose operands are gathered row by row.
//
// A thread block keeps the tile in registers, while the operands of its rows and columns pass
// through a ring buffer in shared memory, a line of kLine doubles at a time. It is bound by the
// tensor cores, at the clock that the card's power limit leaves them. A complex product is a real
// one with twice the length and twice the columns: each column is read as (re, -im) and as (im,
// re).

#ifndef RANKMUX_KERNELS_TRIPLES_GPU_TILE_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_TILE_H_

#include <algorithm>
#include <bit>

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/triples/gpu/device_box.h"

namespace rankmux::triples::gpu {
namespace {  // NOLINT(google-build-namespaces): each runtime has its own.

constexpr int kThreads = kWarps * kWarpSize;
constexpr int kStages = kMaxSharedBytes > 64 << 10 ? 3 : 2;  // Of the ring.
constexpr int kStepLength = 2 * kDepth, kSteps = kLine / kStepLength;
constexpr int kPairsInLine = kLine / 2;

// The rows of a tile come in fragments of kSpan.
constexpr int kMaxFragments = kMaxTileRows / kSpan;

// A column or a row of the tile.
struct Strand {
  const double* sources[2];  // For each term.
  double* target;            // Of a column.
  int offset, factor;        // For ScatterSums.
  bool is_past_edge;
};

template <int kWidth>
struct Tile {
  static constexpr int kColumns = kTileColumns / kWidth;

  alignas(128) double ring[kStages][kColumns + kMaxTileRows][kLine];
  Strand strands[kColumns + kMaxTileRows];  // The columns come first.
};

template <int kFragments>
using TileSums = Sums<kWarpColumns / kSpan, kFragments>;

// The lengths of the sum's two terms, in doubles. Only the second may be zero.
struct Terms {
  int first, second;
};

// Where an element of a line lies in the ring, so that the lanes of a fragment use all banks. The
// pattern repeats after eight strands.
__device__ int Swizzle(int strand, int element) {
  return element ^ ((strand ^ (strand & 4) / 2) & 3) * kDepth;
}

// Lists the strands of the tile that begins at a row and a column. `matrices` has rows(),
// columns(), Row(index) and Column(index). Strands past the edge repeat the last one.
template <int kWidth, class Matrices>
__device__ void ListStrands(Tile<kWidth>& tile, const Matrices& matrices, int first_row,
                            int first_column) {
  constexpr int kColumns = Tile<kWidth>::kColumns;
  for (int i = Thread(); i < kColumns + kMaxTileRows; i += kThreads) {
    if (i < kColumns) {
      tile.strands[i] = matrices.Column(std::min(first_column + i, matrices.columns() - 1));
      tile.strands[i].is_past_edge = first_column + i >= matrices.columns();
    } else {
      tile.strands[i] = matrices.Row(std::min(first_row + i - kColumns, matrices.rows() - 1));
    }
  }
  __syncthreads();
}

// Does one thread's copies into the ring, line after line and term after term.
template <int kStrands, int kWidth>
class RingLoader {
 public:
  __device__ RingLoader(Tile<kWidth>& tile, Terms terms)
      : tile_(tile), ring_(&tile.ring[0][mine_][Swizzle(mine_, element_)]), later_(terms.second) {
    StartTerm<0>(terms.first);
  }

  // Starts this thread's copies of the next line into ring[slot]. They are spread over kSteps
  // calls, with `step` counting up from zero.
  __device__ void Copy(int slot, int step) {
    if (step == 0 && done_ >= length_ && later_ > 0) {
      StartTerm<1>(later_);
      later_ = 0;
    }
#pragma unroll
    for (int i = step; i < kCopies; i += kSteps) {
      const bool exists = (i + 1) * kAtOnce <= kStrands || i * kAtOnce + mine_ < kStrands;
      CopyPairAsyncIf(exists && done_ < length_, ring_ + (slot * kSlot + i * kAtOnce) * kLine,
                      from_[i] + done_);
    }
    if (step < kSteps - 1) return;
    CommitCopies();
    done_ += kLine;
  }

 private:
  static constexpr int kSlot = Tile<kWidth>::kColumns + kMaxTileRows;
  static constexpr int kAtOnce = kThreads / kPairsInLine;
  static constexpr int kCopies = DivideRoundingUp(kStrands, kAtOnce);

  // The term is a constant, since ptxas 12.9 and 13.0 miscompile a counter in its place.
  template <int kTerm>
  __device__ void StartTerm(int length) {
    length_ = length;
    done_ = 0;
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      from_[i] =
          tile_.strands[std::min(i * kAtOnce + mine_, kStrands - 1)].sources[kTerm] + element_;
    }
  }

  const Tile<kWidth>& tile_;
  const int mine_ = Thread() / kPairsInLine, element_ = Thread() % kPairsInLine * 2;
  const SharedAddress ring_;
  int later_;          // The length of the term that has yet to begin.
  int length_, done_;  // Of this one.
  const double* from_[kCopies];
};

// Adds the products of kStepLength elements of the lines in ring[slot] to `sums`.
template <int kWidth, int kM, int kN>
__device__ void AddStep(const Tile<kWidth>& tile, int slot, int step, Sums<kM, kN>& sums) {
  const auto* lines = tile.ring[slot] + FragmentRow();
  const uint64_t sign = kWidth == 2 && FragmentColumn() % 2 == 1 ? uint64_t{1} << 63 : 0;
  double columns[2][kM], rows[2][kN];
  for (int half = 0; half < 2; ++half) {
    const int at = Swizzle(FragmentRow(), (2 * step + half) * kDepth + FragmentColumn());
    for (int x = 0; x < kM; x += kWidth) {
      const double* line = lines[(Warp() * kWarpColumns + x * kSpan) / kWidth];
      // Flips the sign bit with an integer operation, which spares the FP64 pipe.
      columns[half][x] = std::bit_cast<double>(std::bit_cast<uint64_t>(line[at]) ^ sign);
      if constexpr (kWidth == 2) columns[half][x + 1] = line[at ^ 1];
    }
    for (int y = 0; y < kN; ++y) rows[half][y] = lines[Tile<kWidth>::kColumns + y * kSpan][at];
  }
  MultiplyAddTwice(columns, rows, sums);
}

// Adds the product of the tile's first kFragments of rows to `sums`.
template <int kWidth, int kFragments>
__device__ __forceinline__ void MultiplyTile(Tile<kWidth>& tile, Terms terms,
                                             TileSums<kFragments>& sums) {
  RingLoader<Tile<kWidth>::kColumns + kFragments * kSpan, kWidth> loader(tile, terms);
#pragma unroll
  for (int i = 0; i < (kStages - 1) * kSteps; ++i) loader.Copy(i / kSteps, i % kSteps);

  int slot = 0, spare = kStages - 1, left = terms.first, later = terms.second;
#pragma unroll 1
  while (left > 0) {
    AwaitCopies<kStages - 2>();
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      loader.Copy(spare, step);
      if (step == 0 || left > step * kStepLength) AddStep(tile, slot, step, sums);
    }
    spare = slot;
    slot = slot == kStages - 1 ? 0 : slot + 1;
    left -= kLine;
    if (left <= 0) left = later, later = 0;
  }
}

// The column of this lane's sums[x][...][s].
template <int kWidth>
__device__ const Strand& ColumnOfSum(const Tile<kWidth>& tile, int x, int s) {
  return tile.strands[Warp() * kWarpColumns / kWidth + x / kWidth * kSpan + SumRow(s)];
}

// Stores so many fragments of rows, from `first_row` of each column's target on. An imaginary part
// goes `stride` doubles after the real one.
template <int kWidth, int kM, int kN>
__device__ void StoreSums(const Tile<kWidth>& tile, const Sums<kM, kN>& sums, int first_row,
                          int fragments, int stride) {
#pragma unroll
  for (int n = 0; n < kM * kSumsPerLane; n += kAdjacentSums) {
    const int x = n / kSumsPerLane, s = n % kSumsPerLane;
    const Strand& column = ColumnOfSum(tile, x, s);
    if (column.is_past_edge) continue;
    double* target = column.target + (x % kWidth * stride + first_row + SumColumn(s));
#pragma unroll
    for (int y = 0; y < kN; ++y) {
      if (y < fragments) StoreAdjacentSums(target + y * kSpan, &sums[x][y][s]);
    }
  }
}

// Adds each sum to column.target[row.offset + row.factor * column.factor], with `stride` as above.
// Only the last fragment may have rows past the edge.
template <int kWidth, int kM, int kN>
__device__ void ScatterSums(const Tile<kWidth>& tile, const Sums<kM, kN>& sums, int stride) {
#pragma unroll
  for (int s = 0; s < kSumsPerLane; ++s) {
    Strand rows[kN];
#pragma unroll
    for (int y = 0; y < kN; ++y)
      rows[y] = tile.strands[Tile<kWidth>::kColumns + y * kSpan + SumColumn(s)];
#pragma unroll
    for (int x = 0; x < kM; ++x) {
      const Strand column = ColumnOfSum(tile, x, s);
      if (column.is_past_edge) continue;
      double* target = column.target + x % kWidth * stride;
#pragma unroll
      for (int y = 0; y < kN; ++y) {
        AddIf(y < kN - 1 || !rows[y].is_past_edge,
              target + (rows[y].offset + rows[y].factor * column.factor), sums[x][y][s]);
      }
    }
  }
}

}  // namespace
}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_TILE_H_
