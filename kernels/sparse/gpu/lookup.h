// What all kernels of a sparse product use: their launches, and the ways to look up blocks.

#ifndef RANKMUX_KERNELS_SPARSE_GPU_LOOKUP_H_
#define RANKMUX_KERNELS_SPARSE_GPU_LOOKUP_H_

#include <algorithm>
#include <cstdint>

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/sparse/gpu/records.h"

namespace rankmux::sparse::gpu {

inline constexpr int kThreads = 256, kWarps = kThreads / kWarpSize;

template <class Kernel, class... Arguments>
void LaunchThreads(Stream& stream, Kernel* kernel, int count, const Arguments&... arguments) {
  Launch(stream, kernel, {DivideRoundingUp(count, kThreads)}, kThreads, arguments...);
}

template <class Kernel, class... Arguments>
void LaunchWarps(Stream& stream, Kernel* kernel, int count, const Arguments&... arguments) {
  Launch(stream, kernel, {DivideRoundingUp(count, kWarps)}, kThreads, arguments...);
}

// As LaunchWarps, with several warps for each block; see ForEachElement.
template <class Kernel, class... Arguments>
void LaunchPieces(Stream& stream, Kernel* kernel, int count, int pieces,
                  const Arguments&... arguments) {
  Launch(stream, kernel, {DivideRoundingUp(count, kWarps), pieces}, kThreads, arguments...);
}

__device__ inline int GlobalWarp() { return BlockX() * kWarps + Warp(); }

__device__ inline void AddTo(uint64_t* sum, uint64_t value) {
  using Wide = unsigned long long;  // NOLINT(google-runtime-int): for atomicAdd.
  if (value != 0) atomicAdd(reinterpret_cast<Wide*>(sum), Wide{value});
}

// Calls f(i, x, y) for this lane's elements of a block that is stored column by column. The block
// is cut into `pieces`, one for each warp, so that a few large blocks also fill the device.
template <class F>
__device__ void ForEachElement(uint32_t rows, uint32_t columns, int pieces, F f) {
  const uint32_t each =
      RoundUp(DivideRoundingUp(static_cast<int>(rows * columns), pieces), kWarpSize);
  const uint32_t begin = BlockY() * each, end = std::min(begin + each, rows * columns);
#pragma unroll 4
  for (uint32_t i = begin + Lane(); i < end; i += kWarpSize)
    f(i, static_cast<int>(i % rows), static_cast<int>(i / rows));
}

__device__ inline Line LineOf(const Index& index, List list, int line) {
  return index.lines[index.first_line[list] + line];
}

__device__ inline float ThresholdOf(const Index& index, int row) {
  const Line line = LineOf(index, kAByRow, row);
  return index.rules.Threshold(index.row_counts != nullptr ? index.row_counts[row]
                                                           : line.end - line.begin);
}

__device__ inline int ShareOf(const Index& index, Block computed) {
  const int32_t *of_row = index.rows.owners, *of_column = index.columns.owners;
  return (of_row != nullptr ? of_row[computed.row] : 0) * index.owner_columns +
         (of_column != nullptr ? of_column[computed.column] : 0);
}

__device__ inline bool IsWanted(const Index& index, Block computed) {
  return index.unwanted == nullptr || index.unwanted[ShareOf(index, computed)] == 0;
}

// Finds entries in a line that is not empty. Since their indices are distinct, a line with few gaps
// leaves few places to look at.
class Finder {
 public:
  __device__ Finder(const Index& index, Line line)
      : entries_(index.entries),
        line_(line),
        least_(entries_[line.begin].index),
        most_(entries_[line.end - 1].index) {}

  // The entry with this index, or -1.
  __device__ int operator()(int wanted) const {
    if (wanted < least_ || wanted > most_) return -1;
    const int found = PartitionPoint(std::max(line_.begin, line_.end - 1 - (most_ - wanted)),
                                     std::min(line_.end - 1, line_.begin + (wanted - least_)),
                                     [&](int i) { return entries_[i].index < wanted; });
    return entries_[found].index == wanted ? found : -1;
  }

 private:
  const Entry* const entries_;
  const Line line_;
  const int least_, most_;
};

// A product for one block of C, or none.
struct Pair {
  int a, b;  // Their entries.
  int k;     // Zero if there is nothing to multiply.
  bool is_skipped;
};

// Goes through the products of a block of C by ascending inner index, one for each lane at a time.
// It walks the shorter of A's row and B's column, and searches the other. All lanes call f(pair)
// together.
template <class F>
__device__ void ForEachPair(const Index& index, Block place, F f) {
  const Line row = LineOf(index, kAByRow, place.row),
             column = LineOf(index, kBByColumn, place.column);
  const bool walks_row = row.end - row.begin <= column.end - column.begin;
  const Line walked = walks_row ? row : column;
  if (walked.begin == walked.end || index.rows.sizes[place.row] == 0 ||
      index.columns.sizes[place.column] == 0 || !IsWanted(index, place))
    return;
  const Finder find(index, walks_row ? column : row);
  const float threshold = ThresholdOf(index, place.row);
  for (int own = walked.begin + Lane(); own - Lane() < walked.end; own += kWarpSize) {
    const int other = own < walked.end ? find(index.entries[own].index) : -1;
    Pair pair = {walks_row ? own : other, walks_row ? other : own, 0, false};
    if (other >= 0) {
      const Entry a = index.entries[pair.a], b = index.entries[pair.b];
      pair.is_skipped = Rules::IsSkipped(a.norm, b.norm, threshold);
      pair.k = pair.is_skipped ? 0 : index.inner.sizes[a.index];
    }
    f(pair);
  }
}

}  // namespace rankmux::sparse::gpu

#endif  // RANKMUX_KERNELS_SPARSE_GPU_LOOKUP_H_
