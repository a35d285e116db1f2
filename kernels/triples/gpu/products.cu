// Computes the products of a DeviceBox, in one launch for each shape; see products.h. A thread
// block owns a tile of one of them. The blocks of one h start together, and so share their operands
// in the L2 cache.

#include <algorithm>

#include "base/rounding.h"
#include "kernels/triples/gpu/products.h"
#include "kernels/triples/gpu/tile.h"

namespace rankmux::triples::gpu {
namespace {

// The rows of a product are divided evenly among the fewest tiles.
RANKMUX_HOST_DEVICE int TilesDown(int rows) {
  return DivideRoundingUp(rows, kMaxFragments * kSpan);
}

RANKMUX_HOST_DEVICE int ValuesOfH(const DeviceBox& work, const Products& products) {
  return work.box.spans[kB].size() + (products.is_square ? 0 : work.box.spans[kC].size());
}

// A lane has the sums of two neighbouring rows of a tile, and adds them to Y one at a time. So in
// the short product, the first of each pair go to one run of Y, and the second to the next.
__device__ int Deinterleave(int row) {
  constexpr int kInterleaved = 2 * RowOrder::kBand;
  static_assert(kSpan % kInterleaved == 0);
  return (row & -kInterleaved) + row % kInterleaved / 2 + row % 2 * RowOrder::kBand;
}

// The rows and columns of one product, for the set, the a and the h that blockIdx.y selects.
class Matrices {
 public:
  __device__ Matrices(const DeviceBox& work, const Products& products, Shape shape)
      : work_(work), products_(products), shape_(shape) {
    const Box& box = work.box;
    const int hs = ValuesOfH(work, products), h = BlockY() % hs, bs = box.spans[kB].size();
    a_ = box.spans[kA].begin + BlockY() / hs % box.spans[kA].size();
    set_ = BlockY() / hs / box.spans[kA].size();
    fixed_ = h < bs ? kB : kC;
    varying_ = h < bs ? kC : kB;
    h_ = box.spans[fixed_].begin + (h < bs ? h : h - bs);
    run_ = fixed_ == kB ? box.RunOfC(a_, h_) : box.RunOfB(a_, h_);
    if (const Span before = box.RunOfB(a_, h_); products.is_square && before.size() > 0)
      run_ = {before.begin, run_.size() > 0 ? run_.end : before.end};
  }

  __device__ int rows() const { return RoundUp(products_.of[shape_].order.rows(), kSpan); }
  __device__ int columns() const { return products_.of[shape_].holes * run_.size(); }

  __device__ Terms terms() const {
    const int of_h = work_.layout.terms(SpinOf(kB));
    if (shape_ == kShort) return {of_h, 0};
    return {work_.layout.terms(SpinOf(kA)), has_both_terms() ? of_h : 0};
  }

  __device__ Strand Row(int index) const {
    const RowOrder& order = products_.of[shape_].order;
    const int row = shape_ == kShort ? Deinterleave(index) : index;
    const auto [s, other] = order.PairOf(std::min(row, order.rows() - 1));
    if (shape_ == kLong) return {{A(fixed_, h_, kA, s, other), A(kA, a_, fixed_, other, s)}};
    const RowOrder& of_y = products_.of[kLong].order;
    return {.sources = {A(fixed_, h_, varying_, s, other)},
            .offset = ColumnOfY(other) + of_y.InBands(s, 0),
            .factor = of_y.BandWidth(s),
            .is_past_edge = row >= order.rows()};
  }

  __device__ Strand Column(int column) const {
    const int holes = products_.of[shape_].holes;
    const int v = run_.begin + column / holes, hole = column % holes;
    double* y = products_.Y(work_, set_, fixed_, a_, h_, v);
    if (shape_ == kShort)
      return {.sources = {B(varying_, v, kA, a_, hole)}, .target = y, .factor = hole};
    return {{B(kA, a_, varying_, v, hole), B(fixed_, h_, varying_, v, hole)}, y + ColumnOfY(hole)};
  }

 private:
  // In an open shell, B_bc has B_cb in it.
  __device__ bool has_both_terms() const { return !work_.layout.is_open || fixed_ == kB; }

  __device__ int ColumnOfY(int u) const { return u * work_.layout.width * products_.stride; }
  __device__ int SpinOf(Role role) const { return work_.box.spin_case.SpinOf(role); }
  __device__ const double* A(Role role, int x, Role role_of_q, int p, int q) const {
    return work_.panels.Single(role, x) +
           work_.layout.A(SpinOf(role), SpinOf(role_of_q), set_, p, q);
  }
  __device__ const double* B(Role first, int y, Role second, int z, int r) const {
    return work_.panels.Pair(first, y, second, z) +
           work_.layout.B(SpinOf(first), SpinOf(second), set_, r);
  }

  const DeviceBox& work_;
  const Products& products_;
  const Shape shape_;
  Role fixed_, varying_;
  int set_, a_, h_;
  Span run_;
};

// Each height of tile has a loop of its own, so that its sums stay in registers.
template <int kWidth, int kFragments = kMaxFragments>
__device__ __forceinline__ void MultiplyTileOf(int fragments, Tile<kWidth>& tile, Terms terms,
                                               Shape shape, int first_row, int stride) {
  if constexpr (kFragments > 1) {
    if (fragments < kFragments) {
      return MultiplyTileOf<kWidth, kFragments - 1>(fragments, tile, terms, shape, first_row,
                                                    stride);
    }
  }
  TileSums<kFragments> sums = {};
  MultiplyTile(tile, terms, sums);
  if (shape == kLong) {
    StoreSums(tile, sums, first_row, kFragments, stride);
  } else {
    ScatterSums(tile, sums, stride);
  }
}

template <int kWidth>
__global__ RANKMUX_BOUNDS(kThreads, kBlocksPerMultiprocessor) void Multiply(
    const RANKMUX_GRID_CONSTANT DeviceBox work, const RANKMUX_GRID_CONSTANT Products products,
    Shape shape) {
  Tile<kWidth>& tile = LargeSharedMemory<Tile<kWidth>>();
  const Matrices matrices(work, products, shape);
  const int tiles_down = TilesDown(matrices.rows());
  const int first_column = BlockX() / tiles_down * Tile<kWidth>::kColumns;
  if (first_column >= matrices.columns()) return;

  const int all = matrices.rows() / kSpan, down = BlockX() % tiles_down;
  const int first = down * all / tiles_down, end = (down + 1) * all / tiles_down;
  ListStrands(tile, matrices, first * kSpan, first_column);
  MultiplyTileOf(end - first, tile, matrices.terms(), shape, first * kSpan, products.stride);
}

template <int kWidth>
void LaunchProducts(Stream& stream, const DeviceBox& work, const Products& products) {
  const Span* spans = work.box.spans;
  for (const Shape shape : {kLong, kShort}) {
    const auto& [order, holes] = products.of[shape];
    const int columns = holes * std::max(spans[kB].size(), spans[kC].size());
    const Blocks blocks = {
        TilesDown(order.rows()) * DivideRoundingUp(columns, Tile<kWidth>::kColumns),
        ValuesOfH(work, products) * spans[kA].size() * work.layout.sets};
    LaunchWith<Tile<kWidth>>(stream, Multiply<kWidth>, blocks, kThreads, work, products, shape);
  }
}

}  // namespace

bool HasAllKernels() { return true; }

int64_t ScratchPerPlace(const Layout& layout, const SpinCase& spin_case) {
  return Products(layout, spin_case).per_y * 2 * layout.sets;
}

void LaunchTuples(Stream& stream, const DeviceBox& work) {
  Products products(work.layout, work.box.spin_case);
  products.is_square = !work.layout.is_open && work.box.spans[kB] == work.box.spans[kC];
  (work.layout.width == 2 ? LaunchProducts<2> : LaunchProducts<1>)(stream, work, products);
  LaunchEnergies(stream, work, products);
}

}  // namespace rankmux::triples::gpu
