// Finds the blocks of the new C, and counts the products of each.
//
// A thread block owns a row of C, and keeps a bit for each of its columns in shared memory. Its
// warps share out the row's blocks of A, and their lanes the matching row of B. That runs twice: to
// count the blocks, and to list them. Then a warp for each block of C matches its row of A with its
// column of B. All of this is bound by the latency of the L2 cache, and reads no values.

#include "kernels/multiply/gpu/tiling.h"
#include "kernels/sparse/gpu/lookup.h"

namespace rankmux::sparse::gpu {
namespace {

constexpr int kWords = 4096, kColumnsAtOnce = 32 * kWords;

// Sets the bits of a row's blocks in the columns from `first` on.
__device__ void MarkBlocks(const Index& index, int row, int first, uint32_t* bits) {
  const auto mark = [&](int column) {
    atomicOr(&bits[(column - first) / 32], 1U << (column % 32));
  };
  const auto from_first = [&](Line line) {
    if (index.columns.count <= kColumnsAtOnce) return line;
    const auto find = [&](int column) {
      return PartitionPoint(line.begin, line.end,
                            [&](int i) { return index.entries[i].index < column; });
    };
    return Line{find(first), find(first + kColumnsAtOnce)};
  };

  const Line old = from_first(LineOf(index, kOldCByRow, row));
  for (int i = old.begin + Thread(); i < old.end; i += kThreads) mark(index.entries[i].index);
  if (index.rules.retains_sparsity) return;

  const Line of_a = LineOf(index, kAByRow, row);
  const float threshold = ThresholdOf(index, row);
  for (int i = of_a.begin + Warp(); i < of_a.end; i += kWarps) {
    const Entry a = index.entries[i];
    const Line of_b = from_first(LineOf(index, kBByInner, a.index));
    for (int j = of_b.begin + Lane(); j < of_b.end; j += kWarpSize) {
      const Entry b = index.entries[j];
      if (!Rules::IsSkipped(a.norm, b.norm, threshold) && index.rules.Computes({row, b.index}) &&
          IsWanted(index, {row, b.index}))
        mark(b.index);
    }
  }
}

// Counts a row's blocks while pattern.places is null, and otherwise writes their places.
__global__ void FindBlocks(const RANKMUX_GRID_CONSTANT Index index, const Pattern pattern) {
  __shared__ uint32_t bits[kWords];
  __shared__ uint32_t found;
  const int row = BlockX();
  const bool counts = pattern.places == nullptr;
  const Line old = LineOf(index, kOldCByRow, row), of_a = LineOf(index, kAByRow, row);
  const bool is_empty =
      (old.begin == old.end && of_a.begin == of_a.end) || index.totals->refused != 0;
  uint64_t next = counts ? 0 : pattern.row_starts[row];
  for (int first = 0; !is_empty && first < index.columns.count; first += kColumnsAtOnce) {
    const int words = std::min(+kWords, DivideRoundingUp(index.columns.count - first, 32));
    for (int word = Thread(); word < words; word += kThreads) bits[word] = 0;
    __syncthreads();
    MarkBlocks(index, row, first, bits);
    __syncthreads();

    const int begin = words * Thread() / kThreads, end = words * (Thread() + 1) / kThreads;
    uint32_t own = 0;
    for (int word = begin; word < end; ++word) own += __popc(bits[word]);
    const uint32_t before = SumOfEarlierThreads<kThreads>(own);
    if (Thread() == kThreads - 1) found = before + own;
    uint64_t place = next + before;
    for (int word = begin; !counts && word < end; ++word) {
      for (uint32_t left = bits[word]; left != 0; left &= left - 1)
        pattern.places[place++] = {row, first + 32 * word + static_cast<int>(__ffs(left)) - 1};
    }
    __syncthreads();
    next += found;
  }
  if (!counts || Thread() > 0) return;
  pattern.row_starts[row] = next;
  AddTo(&index.totals->blocks, next);
}

__global__ void CountTerms(const RANKMUX_GRID_CONSTANT Index index, const Pattern pattern) {
  const int block = GlobalWarp();
  if (block >= pattern.count) return;
  uint32_t terms = 0, columns = 0;
  bool has_skipped = false;
  ForEachPair(index, pattern.places[block], [&](const Pair& pair) {
    terms += pair.k > 0;
    columns += pair.k;
    has_skipped |= pair.is_skipped;
  });
  terms = WarpSum(terms);
  columns = WarpSum(columns);
  has_skipped = WarpOr(has_skipped ? 1 : 0) != 0;
  if (Lane() > 0) return;
  pattern.term_starts[block] = terms;
  // The complement tells AddUp that a product was skipped.
  pattern.columns[block] = static_cast<int32_t>(has_skipped ? ~columns : columns);
}

// Finds the old blocks, and the totals.
__global__ void AddUp(const RANKMUX_GRID_CONSTANT Index index, const Pattern pattern) {
  const int block = GlobalThread();
  Totals own = {};
  if (block < pattern.count) {
    const Block place = pattern.places[block];
    const Line line = LineOf(index, kOldCByRow, place.row);
    const int old = line.begin < line.end ? Finder(index, line)(place.column) : -1;
    pattern.old[block] = old >= 0 ? index.values[old] : nullptr;

    int32_t& columns = pattern.columns[block];
    own.skipped = columns < 0;
    if (columns < 0) columns = ~columns;
    const int m = index.rows.sizes[place.row], n = index.columns.sizes[place.column];
    own.values = pattern.value_starts[block] = uint64_t{1} * m * n;
    own.terms = pattern.term_starts[block];
    own.work = multiply::gpu::AreaOf(m, n) * columns;
  } else if (block == pattern.count) {
    pattern.term_starts[block] = pattern.value_starts[block] = 0;
  }
  own = {.skipped = WarpOr(own.skipped),
         .values = WarpSum(own.values),
         .terms = WarpSum(own.terms),
         .work = WarpSum(own.work)};
  if (Lane() > 0) return;
  if (own.skipped != 0) atomicOr(&index.totals->skipped, 1U);
  AddTo(&index.totals->values, own.values);
  AddTo(&index.totals->terms, own.terms);
  AddTo(&index.totals->work, own.work);
}

}  // namespace

void LaunchCounting(Stream& stream, const Index& index, const Pattern& pattern) {
  Launch(stream, FindBlocks, {index.rows.count}, kThreads, index, pattern);
}

void LaunchListing(Stream& stream, Arena& scratch, const Index& index, const Pattern& pattern) {
  ExclusiveSum(stream, scratch, pattern.row_starts, index.rows.count);
  Launch(stream, FindBlocks, {index.rows.count}, kThreads, index, pattern);
  LaunchWarps(stream, CountTerms, pattern.count, index, pattern);
  LaunchThreads(stream, AddUp, pattern.count + 1, index, pattern);
}

}  // namespace rankmux::sparse::gpu
