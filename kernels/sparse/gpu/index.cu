// Turns the blocks of all parts into sorted lists, without the host's help.
//
// A prefix sum over the blocks' sizes gives their offsets. Each block then makes one key for each
// list that it is in, and another for its mirror image. One radix sort orders all lists, after
// which a block that comes twice lies beside itself. Only Arrange reads values: it writes each
// block in the form that the products take, and adds up its norm. That is bound by the
// device's memory, and all else by the latency of the launches.

#include <bit>

#include "kernels/sparse/gpu/lookup.h"

namespace rankmux::sparse::gpu {
namespace {

__device__ void Refuse(const Index& index) { atomicOr(&index.totals->refused, 1U); }

__device__ const DeviceMatrix& MatrixOf(const Index& index, int block) {
  return block < index.b.first_block ? index.a : block < index.c.first_block ? index.b : index.c;
}

__device__ const OperandRules& OperandOf(const Index& index, int block) {
  return block < index.b.first_block ? index.rules.a : index.rules.b;
}

__device__ uint64_t OffsetOf(const Index& index, int block) {
  return index.offsets[block] - index.offsets[MatrixOf(index, block).first_block];
}

__device__ double* ArrangedAt(const Index& index, uint32_t source) {
  const int block = static_cast<int>(source / 2);
  const DeviceMatrix& matrix = MatrixOf(index, block);
  return matrix.arranged + (OffsetOf(index, block) + source % 2 * matrix.num_values);
}

__device__ uint64_t KeyOf(const Index& index, int line, int along) {
  return (static_cast<uint64_t>(line) << index.index_bits) + along;
}

__global__ void Measure(const RANKMUX_GRID_CONSTANT Index index) {
  const int block = GlobalThread();
  if (block > index.num_blocks) return;
  index.offsets[block] = 0;
  if (block == index.num_blocks) return;
  const DeviceMatrix& matrix = MatrixOf(index, block);
  const auto [row, column] = index.blocks[block];
  if (row < 0 || row >= matrix.rows.count || column < 0 || column >= matrix.columns.count ||
      (matrix.symmetry != Symmetry::kNone && row > column)) {
    return Refuse(index);
  }
  index.offsets[block] = uint64_t{1} * matrix.rows.sizes[row] * matrix.columns.sizes[column];
}

// The key of a slot of a list. REQUIRES: the block has passed Measure.
__device__ uint64_t KeyIn(const Index& index, List list, int block, bool mirrored) {
  const Block stored = index.blocks[block];
  const int first = index.first_line[list];
  if (list == kOldCByRow) {
    const Block computed = index.rules.Computed(stored);
    return KeyOf(index, first + computed.row, computed.column);
  }
  if (mirrored && stored.row == stored.column) return KeyOf(index, index.first_line[kNumLists], 0);
  const Placement at(OperandOf(index, block), stored, mirrored);
  return list == kBByInner ? KeyOf(index, first + at.inner, at.line)
                           : KeyOf(index, first + at.line, at.inner);
}

__global__ void MakeKeys(const RANKMUX_GRID_CONSTANT Index index) {
  const int slot = GlobalThread();
  if (slot >= index.first_slot[kNumLists]) return;
  int list = 0;
  while (slot >= index.first_slot[list + 1]) ++list;
  const DeviceMatrix& matrix = list == kAByRow ? index.a : list == kOldCByRow ? index.c : index.b;
  const bool has_mirrors = list != kOldCByRow && matrix.symmetry != Symmetry::kNone;
  const int source =
      2 * matrix.first_block + (slot - index.first_slot[list]) * (has_mirrors ? 1 : 2);
  index.unsorted.values[slot] = source;
  index.unsorted.keys[slot] =
      index.totals->refused != 0
          ? KeyOf(index, index.first_line[kNumLists], 0)
          : KeyIn(index, static_cast<List>(list), source / 2, source % 2 != 0);
}

// Its first threads also check that each part has the values of its blocks.
__global__ void FindLines(const RANKMUX_GRID_CONSTANT Index index) {
  const int line = GlobalThread();
  if (line < index.num_parts) {
    const DevicePart part = index.parts[line];
    if (index.offsets[part.end_block] - index.offsets[part.first_block] != part.values)
      Refuse(index);
  }
  if (line >= index.first_line[kNumLists]) return;
  int list = 0;
  while (line >= index.first_line[list + 1]) ++list;
  const Rules& rules = index.rules;
  const Window& across = list == kAByRow     ? rules.a.lines
                         : list == kBByInner ? rules.inner
                                             : rules.b.lines;
  const Window& along = list == kBByInner ? rules.b.lines : rules.inner;
  const auto first_from = [&](int least) {
    return PartitionPoint(0, index.first_slot[kNumLists],
                          [&](int i) { return index.sorted.keys[i] < KeyOf(index, line, least); });
  };
  if (list == kOldCByRow) {
    index.lines[line] = {first_from(0), first_from(index.columns.count)};
  } else if (across.Reaches(line - index.first_line[list])) {
    index.lines[line] = {first_from(along.first), first_from(along.last + 1)};
  } else {
    index.lines[line] = {};
  }
}

// If norms are needed, a block is not cut into pieces, since one warp adds up its norm.
RANKMUX_HOST_DEVICE int ArrangingPieces(const Index& index) {
  return index.rules.skips ? 1 : index.pieces;
}

__global__ void Arrange(const RANKMUX_GRID_CONSTANT Index index) {
  const int block = GlobalWarp();
  if (block >= index.c.first_block || index.totals->refused != 0) return;
  const DeviceMatrix& matrix = MatrixOf(index, block);
  const OperandRules& operand = OperandOf(index, block);
  const Block stored = index.blocks[block];
  const int rows = matrix.rows.sizes[stored.row], columns = matrix.columns.sizes[stored.column];
  const double* from = matrix.values + OffsetOf(index, block);
  const int images = matrix.symmetry != Symmetry::kNone && stored.row != stored.column ? 2 : 1;
  for (int image = 0; image < images; ++image) {
    const Placement at(operand, stored, image == 1);
    double* to = ArrangedAt(index, 2 * block + image);
    double squares = 0;
    ForEachElement(
        at.transposes ? columns : rows, at.transposes ? rows : columns, ArrangingPieces(index),
        [&](uint32_t i, int x, int l) {
          const bool is_inside =
              operand.lines.Contains(at.line, x) && index.rules.inner.Contains(at.inner, l);
          const double value =
              at.sign * LoadIf(is_inside, from, at.transposes ? x * rows + l : static_cast<int>(i));
          to[i] = value;
          squares += (operand.scale_inside * value) * (operand.scale_inside * value);
        });
    if (!index.rules.skips) continue;
    squares = WarpSum(squares);
    if (Lane() == 0) index.norms[2 * block + image] = operand.Norm(squares);
  }
}

__global__ void MakeEntries(const RANKMUX_GRID_CONSTANT Index index) {
  const int entry = GlobalThread();
  if (entry >= index.first_slot[kNumLists]) return;
  const uint64_t key = index.sorted.keys[entry];
  if (key == KeyOf(index, index.first_line[kNumLists], 0)) return;
  if (entry > 0 && key == index.sorted.keys[entry - 1]) Refuse(index);

  const uint32_t source = index.sorted.values[entry];
  const int block = static_cast<int>(source / 2);
  const bool is_old = block >= index.c.first_block;
  const float norm = index.rules.skips && !is_old ? index.norms[source] : 0;
  index.entries[entry] = {
      static_cast<int32_t>(key & (KeyOf(index, 1, 0) - 1)),
      index.rules.NormOf(norm, index.offsets[block + 1] == index.offsets[block])};
  if (is_old) {
    index.values[entry] =
        index.c.values != nullptr ? index.c.values + OffsetOf(index, block) : nullptr;
  } else {
    index.values[entry] = ArrangedAt(index, source);
  }
}

}  // namespace

void LaunchSorting(Stream& stream, Arena& scratch, const Index& index) {
  const int slots = index.first_slot[kNumLists], lines = index.first_line[kNumLists];
  LaunchThreads(stream, Measure, index.num_blocks + 1, index);
  ExclusiveSum(stream, scratch, index.offsets, index.num_blocks + 1);
  LaunchThreads(stream, MakeKeys, slots, index);
  SortByKey(stream, scratch, index.unsorted, index.sorted, slots,
            index.index_bits + KeyBits(lines + 1));
  LaunchThreads(stream, FindLines, std::max(lines, index.num_parts), index);
}

void LaunchArranging(Stream& stream, const Index& index) {
  LaunchPieces(stream, Arrange, index.c.first_block, ArrangingPieces(index), index);
}

void LaunchEntries(Stream& stream, const Index& index) {
  LaunchThreads(stream, MakeEntries, index.first_slot[kNumLists], index);
}

}  // namespace rankmux::sparse::gpu
