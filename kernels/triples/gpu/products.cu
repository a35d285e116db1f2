// Computes all products of a DeviceBox in one launch; see products.h. A thread block owns a tile of
// one of them. The blocks of one h start together, and so share their operands in the L2 cache.

#include <algorithm>
#include <cmath>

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

  __device__ int rows() const { return products_.of[shape_].rows; }
  __device__ int columns() const { return products_.of[shape_].holes * run_.size(); }
  __device__ int stride() const { return products_.of[shape_].stride; }

  __device__ Terms terms() const {
    const int of_h = work_.layout.terms(SpinOf(kB));
    if (shape_ == kShort) return {of_h, 0};
    return {work_.layout.terms(SpinOf(kA)), has_both_terms() ? of_h : 0};
  }

  __device__ Strand Row(int row) const {
    const int length = work_.layout.no[SpinOf(shape_ == kLong ? kA : kB)];
    int fast = row % length, slow = row / length;
    if (IsTriangular(work_.box.spin_case.spins, shape_)) {
      slow = (1 + static_cast<int>(sqrt(8.0 * row + 1))) / 2;
      fast = row - slow * (slow - 1) / 2;
    }
    if (shape_ == kShort) return {{A(fixed_, h_, varying_, fast, slow)}};
    return {{A(fixed_, h_, kA, slow, fast), A(kA, a_, fixed_, fast, slow)}};
  }

  __device__ Strand Column(int column) const {
    const int holes = products_.of[shape_].holes;
    const int v = run_.begin + column / holes, hole = column % holes;
    double* target = products_.Columns(work_, set_, shape_, fixed_, a_, h_, v) +
                     int64_t{hole} * work_.layout.width * stride();
    if (shape_ == kShort) return {{B(varying_, v, kA, a_, hole)}, target};
    return {{B(kA, a_, varying_, v, hole), B(fixed_, h_, varying_, v, hole)}, target};
  }

 private:
  // In an open shell, B_bc has B_cb in it.
  __device__ bool has_both_terms() const { return !work_.layout.is_open || fixed_ == kB; }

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
                                               int stride) {
  if constexpr (kFragments > 1) {
    if (fragments < kFragments)
      return MultiplyTileOf<kWidth, kFragments - 1>(fragments, tile, terms, stride);
  }
  MultiplyTile<kFragments>(tile, terms, kFragments, stride);
}

// The first `long_tiles` blocks of each h have the long product.
template <int kWidth>
__global__ RANKMUX_BOUNDS(kThreads, kBlocksPerMultiprocessor) void Multiply(
    const RANKMUX_GRID_CONSTANT DeviceBox work, const RANKMUX_GRID_CONSTANT Products products,
    int long_tiles) {
  Tile<kWidth>& tile = LargeSharedMemory<Tile<kWidth>>();
  const bool is_long = BlockX() < long_tiles;
  const Matrices matrices(work, products, is_long ? kLong : kShort);
  const int index = BlockX() - (is_long ? 0 : long_tiles), tiles_down = TilesDown(matrices.rows());
  const int first_column = index / tiles_down * Tile<kWidth>::kColumns;
  if (first_column >= matrices.columns()) return;

  const int all = DivideRoundingUp(matrices.rows(), kSpan), down = index % tiles_down;
  const int first = down * all / tiles_down, end = (down + 1) * all / tiles_down;
  ListStrands(tile, matrices, first * kSpan, first_column);
  MultiplyTileOf(end - first, tile, matrices.terms(), matrices.stride());
}

template <int kWidth>
void LaunchProducts(Stream& stream, const DeviceBox& work, const Products& products) {
  const Span* spans = work.box.spans;
  const auto tiles = [&](Shape shape) {
    const int columns = products.of[shape].holes * std::max(spans[kB].size(), spans[kC].size());
    return TilesDown(products.of[shape].rows) * DivideRoundingUp(columns, Tile<kWidth>::kColumns);
  };
  const Blocks blocks = {tiles(kLong) + tiles(kShort),
                         ValuesOfH(work, products) * spans[kA].size() * work.layout.sets};
  LaunchWith<Tile<kWidth>>(stream, Multiply<kWidth>, blocks, kThreads, work, products,
                           tiles(kLong));
}

}  // namespace

bool HasAllKernels() { return true; }

int64_t ScratchPerPlace(const Layout& layout, const SpinCase& spin_case) {
  return Products(layout, spin_case).per_place() * 2 * layout.sets;
}

void LaunchTuples(Stream& stream, const DeviceBox& work) {
  Products products(work.layout, work.box.spin_case);
  products.is_square = !work.layout.is_open && work.box.spans[kB] == work.box.spans[kC];
  (work.layout.width == 2 ? LaunchProducts<2> : LaunchProducts<1>)(stream, work, products);
  LaunchEnergies(stream, work, products);
}

}  // namespace rankmux::triples::gpu
