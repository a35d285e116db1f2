// Feeds the kernel of kernels/multiply, which does all the arithmetic.
//
// A warp lists the products of one block of C in the order of their inner index. So they are born
// grouped and valid, and need none of a batch's sorting. If few products are missing, the blocks
// are instead spread out in dense matrices, which that kernel takes as one large block.

#include "kernels/multiply/gpu/items.h"
#include "kernels/sparse/gpu/lookup.h"

namespace rankmux::sparse::gpu {
namespace {

using multiply::gpu::Item;
using multiply::gpu::Term;
using multiply::gpu::Workspace;

// A block of a pattern, as it is stored.
struct Target {
  __device__ Target(const Index& index, const Pattern& pattern, int block)
      : computed(pattern.places[block]),
        stored(index.rules.Stored(computed)),
        rows(index.rows.sizes[stored.row]),
        columns(index.columns.sizes[stored.column]),
        values(pattern.values + pattern.value_starts[block]) {}

  Block computed, stored;
  int rows, columns;
  double* values;
};

__global__ void Start(const RANKMUX_GRID_CONSTANT Index index, const Pattern pattern) {
  const int block = GlobalWarp();
  if (block >= pattern.count) return;
  const Target target(index, pattern, block);
  const double* old = pattern.old[block];
  ForEachElement(target.rows, target.columns, pattern.pieces, [&](uint32_t i, int x, int y) {
    target.values[i] = old != nullptr ? index.rules.Scaled(Load(old + i), target.stored, x, y) : 0;
  });
}

// Null if the block has no terms in this slab.
__device__ Term* TermsOf(const Pattern& pattern, const TermSlab& slab, int block) {
  if (block >= pattern.count || pattern.columns[block] == 0) return nullptr;
  const uint64_t first = pattern.term_starts[block];
  return first >= slab.first_term && first < slab.end_term ? slab.terms + (first - slab.first_term)
                                                           : nullptr;
}

__global__ void ListTerms(const RANKMUX_GRID_CONSTANT Index index, const Pattern pattern,
                          const TermSlab slab) {
  constexpr uint32_t kOneTerm = 1 << 24;  // Terms and columns share one prefix sum.
  static_assert(kWarpSize * kMaxBlockSize < kOneTerm);
  Term* terms = TermsOf(pattern, slab, GlobalWarp());
  if (terms == nullptr) return;
  const Target target(index, pattern, GlobalWarp());
  const bool swaps = index.rules.IsStoredTransposed(target.computed) !=
                     multiply::gpu::IsTransposed(target.rows, target.columns);
  int32_t columns = 0;
  ForEachPair(index, target.computed, [&](const Pair& pair) {
    const uint32_t through = WarpPrefix<uint32_t>(pair.k > 0 ? kOneTerm + pair.k : 0);
    if (pair.k > 0) {
      const double *a = index.values[pair.a], *b = index.values[pair.b];
      const int32_t end = columns + static_cast<int32_t>(through % kOneTerm);
      terms[through / kOneTerm - 1] = {swaps ? b : a, swaps ? a : b, end - pair.k, end};
    }
    const uint32_t all = Shuffle(through, kWarpSize - 1);
    terms += all / kOneTerm;
    columns += static_cast<int32_t>(all % kOneTerm);
  });
}

__device__ void SetSides(Item& item, int rows, int columns) {
  item.transposed = multiply::gpu::IsTransposed(rows, columns);
  item.m = item.transposed ? columns : rows;
  item.n = item.transposed ? rows : columns;
}

__global__ void MakeItems(const RANKMUX_GRID_CONSTANT Index index, const Pattern pattern,
                          const TermSlab slab, const RANKMUX_GRID_CONSTANT Workspace workspace) {
  const int block = GlobalThread();
  Item item = {.terms = TermsOf(pattern, slab, block)};
  if (item.terms != nullptr) {
    const Target target(index, pattern, block);
    item.c = target.values;
    item.alpha = index.rules.AlphaFor(target.computed);
    item.num_terms =
        static_cast<int32_t>(pattern.term_starts[block + 1] - pattern.term_starts[block]);
    item.columns = pattern.columns[block];
    SetSides(item, target.rows, target.columns);
    const uint64_t work = multiply::gpu::AreaOf(item.m, item.n) * item.columns;
    Divide(item, static_cast<double>(work) / static_cast<double>(slab.total_work));
  }
  Emit(workspace, item);
}

// Runs for each entry of all lists, of which those of A by row and of B by column have work.
__global__ void Spread(const RANKMUX_GRID_CONSTANT Index index, const DenseProduct dense) {
  const int entry = GlobalWarp();
  if (entry >= index.first_slot[kOldCByRow]) return;
  const int key_line = static_cast<int>(index.sorted.keys[entry] >> index.index_bits);
  const bool is_a = key_line < index.first_line[kBByInner];
  if (!is_a &&
      (key_line < index.first_line[kBByColumn] || key_line >= index.first_line[kOldCByRow]))
    return;
  const int line = is_a ? key_line : key_line - index.first_line[kBByColumn];
  const int inner = index.entries[entry].index;
  const int64_t pitch = is_a ? dense.rows : dense.columns;
  const int start = (is_a ? dense.row_starts : dense.column_starts)[line];
  if (start < 0 || dense.inner_starts[inner] < 0) return;
  double* to = (is_a ? dense.a : dense.b) + start + dense.inner_starts[inner] * pitch;
  const double* from = index.values[entry];
  ForEachElement((is_a ? index.rows : index.columns).sizes[line], index.inner.sizes[inner],
                 index.pieces,
                 [&](uint32_t i, int x, int l) { to[l * pitch + x] = Load(from + i); });
}

// For one warp.
__global__ void MakeDenseItems(const DenseProduct dense, Term* term,
                               const RANKMUX_GRID_CONSTANT Workspace workspace) {
  Item item = {.terms = term, .c = dense.c, .alpha = 1, .num_terms = 1, .columns = dense.inner};
  SetSides(item, dense.rows, dense.columns);
  Divide(item, 1);
  if (Lane() == 0)
    *term = {item.transposed ? dense.b : dense.a, item.transposed ? dense.a : dense.b, 0,
             dense.inner};
  Item own = Lane() == 0 ? item : Item();
  const int slot = Shuffle(ReserveItems(workspace, own), 0);
  item.partials = Shuffle(own.partials, 0);
  WriteItems(workspace, item, slot, Lane(), kWarpSize);
}

__global__ void Collect(const RANKMUX_GRID_CONSTANT Index index, const Pattern pattern,
                        const DenseProduct dense) {
  const int block = GlobalWarp();
  if (block >= pattern.count || pattern.columns[block] == 0) return;
  const Target target(index, pattern, block);
  const bool transposes = index.rules.IsStoredTransposed(target.computed);
  const int64_t pitch = dense.rows;
  const double* from = dense.c + dense.row_starts[target.computed.row] +
                       dense.column_starts[target.computed.column] * pitch;
  const double alpha = index.rules.AlphaFor(target.computed);
  ForEachElement(target.rows, target.columns, pattern.pieces, [&](uint32_t i, int x, int y) {
    target.values[i] += alpha * Load(from + (transposes ? x * pitch + y : y * pitch + x));
  });
}

}  // namespace

void LaunchStart(Stream& stream, Arena& scratch, const Index& index, const Pattern& pattern) {
  ExclusiveSum(stream, scratch, pattern.value_starts, pattern.count + 1);
  LaunchPieces(stream, Start, pattern.count, pattern.pieces, index, pattern);
}

void LaunchSlab(Stream& stream, const Index& index, const Pattern& pattern, const TermSlab& slab,
                const Workspace& workspace, int multiprocessors) {
  stream.Zero(workspace.counters, 1);
  LaunchWarps(stream, ListTerms, pattern.count, index, pattern, slab);
  LaunchThreads(stream, MakeItems, pattern.count, index, pattern, slab, workspace);
  LaunchProducts(stream, workspace, multiprocessors);
}

void LaunchDense(Stream& stream, const Index& index, const Pattern& pattern,
                 const DenseProduct& dense, const Workspace& workspace, Term* term,
                 int multiprocessors) {
  stream.Zero(workspace.counters, 1);
  LaunchPieces(stream, Spread, index.first_slot[kOldCByRow], index.pieces, index, dense);
  Launch(stream, MakeDenseItems, {1}, kWarpSize, dense, term, workspace);
  LaunchProducts(stream, workspace, multiprocessors);
  LaunchPieces(stream, Collect, pattern.count, pattern.pieces, index, pattern, dense);
}

}  // namespace rankmux::sparse::gpu
