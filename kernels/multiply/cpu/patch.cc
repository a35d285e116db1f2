// One thread computes a patch. The sum over l, through all tasks of the block, is cut into
// stretches of kStretch values, so short that their operands stay in the cache for all tiles of the
// patch. A tile of C, two vectors by six columns, stays in registers for a whole stretch. Operands
// are not packed: most blocks are too small to repay it.

#include "kernels/multiply/cpu/patch.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/backend/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/multiply/cpu/patch.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rankmux::multiply::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<double>;
using Vec = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int kWidth = hn::MaxLanes(kTag);

constexpr int kTileColumns = 6;
constexpr int kStretch = 128;  // Values of l.

// Some values of l of one task.
struct Piece {
  const double* a;
  const double* b;
  int k;
};

template <int kVectors, int kColumns>
void AddTile(const Patch& patch, std::span<const Piece> pieces, int row, int column) {
  const int64_t m = patch.tasks[0].m, n = patch.tasks[0].n;
  const auto lanes = [&](int v) -> size_t {
    return v + 1 < kVectors ? kWidth : std::min<int64_t>(kWidth, m - row - int64_t{v} * kWidth);
  };
  Vec sums[kColumns][kVectors];
  for (auto& vectors : sums) std::ranges::fill(vectors, hn::Zero(kTag));
  for (const Piece& piece : pieces) {
    const double* a = piece.a + row;
    const double* b = piece.b + column;
    for (int l = 0; l < piece.k; ++l, a += m, b += n) {
      Vec left[kVectors];
      for (int v = 0; v < kVectors; ++v) left[v] = hn::LoadN(kTag, a + v * kWidth, lanes(v));
      HWY_UNROLL(kTileColumns)
      for (int j = 0; j < kColumns; ++j) {
        for (int v = 0; v < kVectors; ++v) {
          sums[j][v] = hn::MulAdd(left[v], hn::Set(kTag, b[j]), sums[j][v]);
        }
      }
    }
  }
  HWY_UNROLL(kTileColumns)
  for (int j = 0; j < kColumns; ++j) {
    for (int v = 0; v < kVectors; ++v) {
      double* c = patch.c + patch.tasks[0].c + (column + j) * m + row + v * kWidth;
      const Vec before = hn::LoadN(kTag, c, lanes(v));
      hn::StoreN(hn::MulAdd(hn::Set(kTag, patch.alpha), sums[j][v], before), kTag, c, lanes(v));
    }
  }
}

template <int kVectors, int... kIndices>
constexpr auto TilesByColumns(std::integer_sequence<int, kIndices...> /*indices*/) {
  return std::array{AddTile<kVectors, kIndices + 1>...};
}

void AddStretch(const Patch& patch, std::span<const Piece> pieces) {
  constexpr std::make_integer_sequence<int, kTileColumns> kIndices;
  static constexpr std::array kTiles = {TilesByColumns<1>(kIndices), TilesByColumns<2>(kIndices)};
  const int end_row = std::min(patch.tasks[0].m, patch.row + Patch::kSize);
  const int end_column = std::min(patch.tasks[0].n, patch.column + Patch::kSize);
  for (int row = patch.row; row < end_row; row += 2 * kWidth) {
    const auto& tiles = kTiles[end_row - row > kWidth ? 1 : 0];
    for (int column = patch.column; column < end_column; column += kTileColumns) {
      tiles[std::min(kTileColumns, end_column - column) - 1](patch, pieces, row, column);
    }
  }
}

}  // namespace

void Accumulate(const Patch& patch) {
  std::array<Piece, kStretch> pieces;
  int count = 0, room = kStretch;
  for (const Task& task : patch.tasks) {
    for (int64_t l = 0; l < task.k;) {
      const int k = std::min(room, static_cast<int>(task.k - l));
      pieces[count++] = {patch.a + task.a + l * task.m, patch.b + task.b + l * task.n, k};
      l += k;
      room -= k;
      if (room > 0) continue;
      AddStretch(patch, std::span(pieces).first(std::exchange(count, 0)));
      room = kStretch;
    }
  }
  if (count > 0) AddStretch(patch, std::span(pieces).first(count));
}

}  // namespace rankmux::multiply::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankmux::multiply::cpu {

HWY_EXPORT(Accumulate);

void Accumulate(const Patch& patch) { HWY_DYNAMIC_DISPATCH(Accumulate)(patch); }

}  // namespace rankmux::multiply::cpu
#endif
