// Computes the six terms of W (see layout.h) as four matrix products, whose operands are gathered
// row by row.
//
// A product fixes one of b and c, called h, and runs over the other, v. With s and u for their
// holes, the terms that share a shape are merged into one sum of twice the length:
//
//   long    W[i, s | v, u] += A_a[i, s] . B_hv[u] + A_h[s, i] . B_av[u]
//   short   W[s, u | v, i] += A_h[s, u] . B_va[i]
//
// Row indices are left of the bar and column indices right. No product spans several a, so a
// lexicographic range of tuples gives wide products. The long and the short product for h = b and
// for h = c add to the same W, one launch after the other. Within a launch, one thread owns each
// element.
//
// A thread block keeps a tile in registers, while the operands of its rows and columns pass through
// a ring buffer in shared memory, a line of kLine doubles at a time. It is bound by the tensor
// cores. A complex product is a real one with twice the length and twice the columns: each column
// of B is read as (re, -im) and as (im, re).

#include <algorithm>
#include <bit>

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/triples/gpu/plane.h"

namespace rankmux::triples::gpu {
namespace {

constexpr int kThreads = kWarps * kWarpSize;
constexpr int kStages = kMaxSharedBytes > 64 << 10 ? 3 : 2;  // Of the ring.
constexpr int kSteps = kLine / kDepth;
constexpr int kCopiers = kLine / 2;  // The lanes that copy one line.

struct Product {
  Role fixed;
  bool is_long;
  bool overwrites;  // Whether this is the first product, which stores to W where the others add.
};

// A row or a column of the tile: where its operands are, and where its sums go.
struct RowOrColumn {
  const double* sources[2];  // For each term.
  int target;  // A row's plus a column's is an offset in W. Negative past the product's edge.
};

template <int kRows, int kWidth>
struct TileMemory {
  static constexpr int kColumns = kTileColumns / kWidth, kStrands = kRows + kColumns;

  alignas(128) double ring[kStages][kStrands][kLine];
  RowOrColumn strands[kStrands];
};

// Where an element of a line lies in the ring, so that the lanes of a fragment use all banks. The
// pattern repeats after eight strands.
__device__ int Swizzle(int strand, int element) {
  return element ^ ((strand ^ (strand & 4) / 2) & 3) * kDepth;
}

// The rows and columns of one product, for the h and the set that blockIdx.y selects.
class Matrices {
 public:
  __device__ Matrices(const Plane& plane, Product product)
      : plane_(plane),
        product_(product),
        varying_(product.fixed == kB ? kC : kB),
        no_(plane.layout.no),
        set_(BlockY() % plane.layout.sets),
        h_(plane.box.spans[product.fixed].begin + BlockY() / plane.layout.sets),
        run_(product.fixed == kB ? plane.box.RunOfC(plane.a, h_) : plane.box.RunOfB(plane.a, h_)) {}

  __device__ int rows() const { return no_ * no_; }
  __device__ int columns() const { return no_ * run_.size(); }
  __device__ double* w() const { return plane_.W(set_, 0); }

  __device__ RowOrColumn Row(int row) const {
    const int fast = row % no_, slow = row / no_;
    if (product_.is_long) {
      return {{A(kA, plane_.a, fast, slow), A(product_.fixed, h_, slow, fast)},
              fast + slow * StrideOf(product_.fixed)};
    }
    return {{product_.fixed == kB ? A(kB, h_, fast, slow) : A(kC, h_, slow, fast)}, row * no_};
  }

  __device__ RowOrColumn Column(int column) const {
    const int v = run_.begin + column / no_, hole = column % no_;
    const int cube =
        (varying_ == kC ? plane_.PlaceOf(h_, v) : plane_.PlaceOf(v, h_)) * no_ * rows();
    if (product_.is_long) {
      return {{B(product_.fixed, h_, varying_, v, hole), B(kA, plane_.a, varying_, v, hole)},
              cube + hole * StrideOf(varying_)};
    }
    return {{B(varying_, v, kA, plane_.a, hole)}, cube + hole};
  }

 private:
  __device__ int StrideOf(Role role) const { return role == kB ? no_ : no_ * no_; }
  __device__ const double* A(Role role, int x, int p, int q) const {
    return plane_.panels.Single(role, x) + plane_.layout.A(set_, p, q);
  }
  __device__ const double* B(Role first, int y, Role second, int z, int r) const {
    return plane_.panels.Pair(first, y, second, z) + plane_.layout.B(set_, r);
  }

  const Plane& plane_;
  const Product product_;
  const Role varying_;
  const int no_, set_, h_;
  const Span run_;
};

// Adds the sums that lie inside the product to W, or stores them if kOpens.
template <bool kOpens, int kRows, int kWidth, int kM, int kN>
__device__ void WriteToW(const TileMemory<kRows, kWidth>& tile, const Sums<kM, kN>& sums,
                         double* w) {
#pragma unroll
  for (int s = 0; s < kSumsPerLane; ++s) {
    int downs[kM];
    for (int x = 0; x < kM; ++x) downs[x] = tile.strands[x * kSpan + SumRow(s)].target;
#pragma unroll
    for (int y = 0; y < kN; ++y) {
      const int column = Warp() * kWarpColumns + y * kSpan + InLaneOrder(SumColumn(s));
      const int right = tile.strands[kRows + column / kWidth].target;
      double* top = w + (right * kWidth + column % kWidth);
#pragma unroll
      for (int x = 0; x < kM; ++x) {
        (kOpens ? StoreIf : AddIf)((right | downs[x]) >= 0, top + downs[x] * kWidth, sums[x][y][s]);
      }
    }
  }
}

// Does one thread's copies into the ring, line after line and term after term.
template <int kRows, int kWidth>
class RingLoader {
 public:
  using Tile = TileMemory<kRows, kWidth>;

  __device__ RingLoader(Tile& tile, int lines, int terms)
      : tile_(tile),
        ring_(&tile.ring[0][mine_][Swizzle(mine_, element_)]),
        lines_(lines),
        terms_(terms) {}

  // Starts this thread's copies of the next line into ring[slot]. They are spread over kSteps
  // calls, with `step` counting up from zero.
  __device__ void Copy(int slot, int step) {
    if (step == 0 && left_-- == 0) NextTerm();
#pragma unroll
    for (int i = step; i < kCopies; i += kSteps) {
      const bool exists = Tile::kStrands % kAtOnce == 0 || i * kAtOnce + mine_ < Tile::kStrands;
      CopyPairAsyncIf(exists && term_ < terms_,
                      ring_ + (slot * Tile::kStrands + i * kAtOnce) * kLine, from_[i]);
      from_[i] += kLine;
    }
    if (step == kSteps - 1) CommitCopies();
  }

 private:
  static constexpr int kAtOnce = kThreads / kCopiers,
                       kCopies = DivideRoundingUp(Tile::kStrands, kAtOnce);

  __device__ void NextTerm() {
    left_ = lines_ - 1;
    if (++term_ >= terms_) return;
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      from_[i] = tile_.strands[std::min(i * kAtOnce + mine_, Tile::kStrands - 1)].sources[term_] +
                 element_;
    }
  }

  const Tile& tile_;
  const int mine_ = Thread() / kCopiers, element_ = Thread() % kCopiers * 2;
  const SharedAddress ring_;
  const int lines_, terms_;
  int term_ = -1, left_ = 0;
  const double* from_[kCopies] = {};
};

// Adds the products of kDepth elements of the lines in ring[slot] to `sums`.
template <int kRows, int kWidth, int kM, int kN>
__device__ void AddStep(const TileMemory<kRows, kWidth>& tile, int slot, int step,
                        Sums<kM, kN>& sums) {
  const int row = FragmentRow(), element = step * kDepth + FragmentColumn();
  const int column = Warp() * kWarpColumns + InLaneOrder(row), part = column % kWidth;
  const uint64_t sign = kWidth == 2 && part == 0 && element % 2 == 1 ? uint64_t{1} << 63 : 0;
  double a[kM], b[kN];
  for (int x = 0; x < kM; ++x) a[x] = tile.ring[slot][row + x * kSpan][Swizzle(row, element)];
  for (int y = 0; y < kN; ++y) {
    const int first = kRows + column / kWidth, skip = y * kSpan / kWidth;
    const double value = tile.ring[slot][first + skip][Swizzle(first + skip % 8, element ^ part)];
    // Flips the sign bit with an integer operation, which spares the FP64 pipe.
    b[y] = std::bit_cast<double>(std::bit_cast<uint64_t>(value) ^ sign);
  }
  MultiplyAdd(a, b, sums);
}

template <int kRows, int kWidth>
__global__ RANKMUX_BOUNDS(kThreads, kBlocksPerMultiprocessor) void Multiply(
    const RANKMUX_GRID_CONSTANT Plane plane, Product product) {
  using Tile = TileMemory<kRows, kWidth>;
  Tile& tile = LargeSharedMemory<Tile>();
  const Matrices matrices(plane, product);
  const int tiles_down = DivideRoundingUp(matrices.rows(), kRows);
  const int first_row = BlockX() % tiles_down * kRows;
  const int first_column = BlockX() / tiles_down * Tile::kColumns;
  if (first_column >= matrices.columns()) return;

  for (int i = Thread(); i < Tile::kStrands; i += kThreads) {
    const int index = i < kRows ? first_row + i : first_column + i - kRows;
    const int last = (i < kRows ? matrices.rows() : matrices.columns()) - 1;
    tile.strands[i] =
        i < kRows ? matrices.Row(std::min(index, last)) : matrices.Column(std::min(index, last));
    if (index > last) tile.strands[i].target = -1;
  }
  __syncthreads();

  const int lines = static_cast<int>(plane.layout.row / kLine), terms = product.is_long ? 2 : 1;
  RingLoader<kRows, kWidth> feeder(tile, lines, terms);
#pragma unroll
  for (int i = 0; i < (kStages - 1) * kSteps; ++i) feeder.Copy(i / kSteps, i % kSteps);

  Sums<kRows / kSpan, kWarpColumns / kSpan> sums = {};
#pragma unroll 1
  for (int stage = 0, slot = 0, spare = kStages - 1; stage < lines * terms; ++stage) {
    AwaitCopies<kStages - 2>();
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      feeder.Copy(spare, step);
      AddStep(tile, slot, step, sums);
    }
    spare = slot;
    slot = slot == kStages - 1 ? 0 : slot + 1;
  }
  product.overwrites ? WriteToW<true>(tile, sums, matrices.w())
                     : WriteToW<false>(tile, sums, matrices.w());
}

// Launches a product with the least kRows that needs no more tiles than kMaxTileRows would.
template <int kWidth, int kRows = kRowStep>
void LaunchTiles(Stream& stream, const Plane& plane, Product product) {
  using Tile = TileMemory<kRows, kWidth>;
  const int no = plane.layout.no, tiles_down = DivideRoundingUp(no * no, kMaxTileRows);
  if constexpr (kRows < kMaxTileRows) {
    if (tiles_down * kRows < no * no)
      return LaunchTiles<kWidth, kRows + kRowStep>(stream, plane, product);
  }
  const int columns = no * plane.box.spans[product.fixed == kB ? kC : kB].size();
  const Blocks blocks = {tiles_down * DivideRoundingUp(columns, Tile::kColumns),
                         plane.box.spans[product.fixed].size() * plane.layout.sets};
  LaunchWith<Tile>(stream, Multiply<kRows, kWidth>, blocks, kThreads, plane, product);
}

}  // namespace

void LaunchProducts(Stream& stream, const Plane& plane) {
  for (const Product product : {Product{kB, false, true}, {kC, false}, {kB, true}, {kC, true}}) {
    plane.layout.width == 2 ? LaunchTiles<2>(stream, plane, product)
                            : LaunchTiles<1>(stream, plane, product);
  }
}

}  // namespace rankmux::triples::gpu
