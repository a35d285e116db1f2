// One kernel for all shapes. It fills the device once, and its warps work through the items. A tile
// of C stays in registers while all its columns go through the tensor cores, and is then added to C
// by its one owner.
//
// A narrow tile belongs to a warp, which loads operands from global memory straight into fragments,
// a window of columns at a time: no other warp could use them. It is bound by latency.
//
// A wide tile belongs to a thread block of 2 x 2 warps. Its columns pass through a ring of stages
// in shared memory, which is filled asynchronously. Small blocks are bound by the device's memory,
// and large ones by the L2 cache.
//
// Rows past the edge of a block hold anything. They reach only sums that are never delivered.

#include <algorithm>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/columns.h"
#include "kernels/multiply/gpu/deliver.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {
namespace {

constexpr int kThreads = kWarps * kWarpSize;

// Between the columns of a stage, so that the lanes of a fragment meet different banks.
constexpr int kPadding = 4;
constexpr int kStageDoubles = 16 * (kWideTileSide + kPadding);

struct WarpMemory {
  Assignment assignment;
  ColumnTable table;
};

using Ring = double[kStages][kStageDoubles];

// A tile of kM x kN fragments, from row i on.
template <int kM, int kN>
__device__ void NarrowTile(WarpMemory& memory, int i) {
  constexpr int kSteps = (kM + kN <= 4 ? kWindow : kWindow / 2) / kDepth;  // Loaded at once.
  const Item& item = memory.assignment.item;
  int a_rows[kM], b_rows[kN];
  for (int x = 0; x < kM; ++x) a_rows[x] = std::min(x * kSpan + FragmentRow(), item.m - i - 1);
  for (int y = 0; y < kN; ++y) b_rows[y] = std::min(y * kSpan + FragmentRow(), item.n - 1);

  Sums<kM, kN> sums = {};
  Columns columns(item, i, 0, memory.table);
  for (int done = 0, all = columns.left(); done < all; done += kSteps * kDepth) {
    if (done % kWindow == 0) columns.Advance();
    const Column* window = &memory.table.window[done % kWindow + FragmentColumn()];
    double a[kSteps][kM], b[kSteps][kN];
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (done + step * kDepth >= all) break;
      const Column column = window[step * kDepth];
      for (int x = 0; x < kM; ++x) a[step][x] = Load(column.a + a_rows[x]);
      for (int y = 0; y < kN; ++y) b[step][y] = Load(column.b + b_rows[y]);
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (done + step * kDepth >= all) break;
      MultiplyAdd(a[step], b[step], sums);
    }
  }
  Deliver(memory.assignment, i, 0, sums);
}

__device__ void NarrowTile(WarpMemory& memory, int tile) {
  const int i = tile * kNarrowTileRows;
  const int rows = memory.assignment.item.m - i;
  if (memory.assignment.item.n > kSpan) {
    return rows > 2 * kSpan ? NarrowTile<4, 2>(memory, i) : NarrowTile<2, 2>(memory, i);
  }
  if (rows > 2 * kSpan) return NarrowTile<4, 1>(memory, i);
  return rows > kSpan ? NarrowTile<2, 1>(memory, i) : NarrowTile<1, 1>(memory, i);
}

template <int kCapacity>
__device__ void CopyColumn(double* to, const double* from, int rows) {
#pragma unroll
  for (int first = 0; first < kCapacity; first += kWarpSize) {
    if (const int row = first + Lane(); row < rows) CopyAsync(to + row, from + row);
  }
}

// A tile with kM x kN fragments for each warp, whose corner is C(i, j).
template <int kM, int kN>
__device__ void WideTile(WarpMemory& memory, Ring& ring, int i, int j) {
  constexpr int kRowsOfA = 2 * kM * kSpan, kRowsOfB = 2 * kN * kSpan;
  constexpr int kPitch = kRowsOfA + kRowsOfB + kPadding;
  constexpr int kColumns = 16 * kPitch <= kStageDoubles ? 16 : 8;  // Of a stage.
  const Item& item = memory.assignment.item;
  const int rows_of_a = std::min(kRowsOfA, item.m - i), rows_of_b = std::min(kRowsOfB, item.n - j);
  const int my_i = Warp() % 2 * kM * kSpan, my_j = Warp() / 2 * kN * kSpan;

  Sums<kM, kN> sums = {};
  Columns columns(item, i, j, memory.table);
  const int stages = Cover(columns.left(), kColumns);
  for (int stage = 1 - kStages; stage < stages; ++stage) {
    if (stage >= 0) {
      AwaitCopies<kStages - 2>();
      __syncthreads();
    }
    if (const uint32_t ahead = stage + kStages - 1; static_cast<int>(ahead) < stages) {
      const uint32_t first = ahead * kColumns % kWindow;
      if (first == 0) columns.Advance();
#pragma unroll
      for (int c = 0; c < kColumns; c += kWarps) {
        const Column column = memory.table.window[first + c + Warp()];
        double* to = &ring[ahead % kStages][(c + Warp()) * kPitch];
        CopyColumn<kRowsOfA>(to, column.a, rows_of_a);
        CopyColumn<kRowsOfB>(to + kRowsOfA, column.b, rows_of_b);
      }
    }
    CommitCopies();
    if (stage < 0) continue;

    const double* from =
        &ring[static_cast<uint32_t>(stage) % kStages][FragmentColumn() * kPitch + FragmentRow()];
#pragma unroll
    for (int c = 0; c < kColumns; c += kDepth) {
      double a[kM], b[kN];
      for (int x = 0; x < kM; ++x) a[x] = from[c * kPitch + my_i + x * kSpan];
      for (int y = 0; y < kN; ++y) b[y] = from[c * kPitch + kRowsOfA + my_j + y * kSpan];
      MultiplyAdd(a, b, sums);
    }
  }
  __syncthreads();
  Deliver(memory.assignment, i + my_i, j + my_j, sums);
}

template <int kM>
__device__ void WideTile(WarpMemory& memory, Ring& ring, int i, int j) {
  switch (Cover(memory.assignment.item.n - j, 2 * kSpan)) {
    case 1:
      return WideTile<kM, 1>(memory, ring, i, j);
    case 2:
      return WideTile<kM, 2>(memory, ring, i, j);
    case 3:
      return WideTile<kM, 3>(memory, ring, i, j);
    default:
      return WideTile<kM, 4>(memory, ring, i, j);
  }
}

__device__ void WideTile(WarpMemory& memory, Ring& ring, int tile) {
  const int m = memory.assignment.item.m, down = Cover(m, kWideTileSide);
  const int i = tile % down * kWideTileSide, j = tile / down * kWideTileSide;
  return m - i > kWideTileSide / 2 ? WideTile<4>(memory, ring, i, j)
                                   : WideTile<2>(memory, ring, i, j);
}

// Calls compute(tile) for the tiles of an item. `warp` counts those that share the item.
template <class Compute>
__device__ void Perform(const Workspace& workspace, uint32_t refused, int slot, int warp,
                        Assignment& assignment, Compute compute) {
  SyncWarp();
  if (Lane() == 0) {
    const Item item = Load(&workspace.items[slot]);
    assignment = {item, workspace.jobs[item.job].alpha,
                  &workspace.arrivals[slot - item.part][warp]};
  }
  SyncWarp();
  const Item& item = assignment.item;
  if ((refused >> item.job & 1) != 0) return;
  for (int tile = item.first_tile; tile < item.tiles; tile += item.tile_stride) compute(tile);
}

__global__ __launch_bounds__(kThreads, kBlocksPerMultiprocessor) void Multiply(
    const RANKMUX_GRID_CONSTANT Workspace workspace, int blocks) {
  __shared__ Ring ring;
  __shared__ WarpMemory memories[kWarps];
  __shared__ int next_slot;
  WarpMemory& memory = memories[Warp()];
  Tally& tally = *workspace.tally;
  const int wide_items = Load(&tally.wide_items), narrow_items = Load(&tally.narrow_items);
  const uint32_t refused =
      WarpOr(Lane() < workspace.num_jobs ? Load(&tally.jobs[Lane()].refused) << Lane() : 0);

  // Wide items are few and unequal, so they are handed out. The counter ends at zero again.
  for (int slot = BlockX(); slot < wide_items; slot = next_slot) {
    Perform(workspace, refused, slot, Warp(), memory.assignment,
            [&](int tile) { WideTile(memory, ring, tile); });
    __syncthreads();
    if (Thread() == 0) {
      next_slot = blocks + static_cast<int>(atomicInc(&tally.wide_items_taken, wide_items - 1));
    }
    __syncthreads();
  }
  for (int i = BlockX() * kWarps + Warp(); i < narrow_items; i += blocks * kWarps) {
    Perform(workspace, refused, workspace.item_capacity - 1 - i, 0, memory.assignment,
            [&](int tile) { NarrowTile(memory, tile); });
  }
}

}  // namespace

void LaunchProducts(Stream& stream, const Workspace& workspace, int multiprocessors) {
  const int blocks = multiprocessors * kBlocksPerMultiprocessor;
  Launch(stream, Multiply, {blocks}, kThreads, workspace, blocks);
}

}  // namespace rankmux::multiply::gpu
