// One kernel for all shapes. It fills the device once, and its warps work through the items. A tile
// of C stays in registers while all its columns go through the tensor cores, and is then added to C
// by its one owner.
//
// Most tiles are direct: a warp loads operands from global memory straight into fragments, many
// columns at a time. If the sum is long and tiles are few, the warps of a thread block split the
// columns as a team. Direct tiles are bound by latency and by the L1 cache, or by the device's
// memory if no block is used twice.
//
// The tiles of large blocks are staged: their columns are copied asynchronously into a ring buffer
// in shared memory, and each of 2 x 2 warps computes a quarter of the tile. Staged tiles are bound
// by the L1 cache and the tensor cores.
//
// Rows past the edge of a block may hold any values. They reach only sums that AddToC discards.

#include <algorithm>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/columns.h"
#include "kernels/multiply/gpu/item_queue.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"
#include "kernels/multiply/gpu/write_back.h"

namespace rankmux::multiply::gpu {
namespace {

constexpr int kThreads = kWarps * kWarpSize;

constexpr int kStageColumns = 8;
// The doubles of one entry of the ring: a column of A, one of B, and padding against bank
// conflicts.
constexpr int kPitch = (kTall.m + kTall.n) * kSpan + 4;

constexpr int kCopiers = kThreads / kStageColumns;  // The lanes that copy one column.

struct BlockMemory {
  union {
    double ring[kStages][kStageColumns][kPitch];
    double team[kGatheredAtOnce * kDirectSide * kDirectSide * kSpan * kSpan];
  };
  bool is_last;
  int ticket;
};

struct WarpMemory {
  Assignment assignment;
  ColumnTable table;
};

static_assert(sizeof(BlockMemory) + kWarps * sizeof(WarpMemory) <= kMaxSharedBytes);

// What a warp needs to work on the tile whose corner is C(i, j).
struct TileContext {
  BlockMemory& shared;
  WarpMemory& own;
  int warp, i, j;
};

// Adds up to kColumns columns. All loads are in flight before the first is needed.
template <int kColumns, int kM, int kN, class ColumnAt>
__device__ void AddColumns(ColumnAt column_at, int count, const int (&a_rows)[kM],
                           const int (&b_rows)[kN], Sums<kM, kN>& sums) {
  if constexpr (kColumns > 2 * kDepth) {
    if (count <= kColumns / 2)
      return AddColumns<kColumns / 2>(column_at, count, a_rows, b_rows, sums);
  }
  constexpr int kSteps = kColumns / kDepth;
  double a[kSteps][kM], b[kSteps][kN];
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    const Column column = column_at(step * kDepth + FragmentColumn());
    for (int x = 0; x < kM; ++x) a[step][x] = LoadAt(column.a, a_rows[x]);
    for (int y = 0; y < kN; ++y) b[step][y] = LoadAt(column.b, b_rows[y]);
  }
#pragma unroll
  for (int step = 0; step < kSteps; ++step) MultiplyAdd(a[step], b[step], sums);
}

template <int kM, int kN>
__device__ void DirectTile(const TileContext& site) {
  constexpr int kColumns = ColumnsPerTrip(kM, kN);
  const auto& [shared, own, warp, i, j] = site;
  const Item& item = own.assignment.item;
  const bool team = item.executor == Executor::kTeam;
  int a_rows[kM], b_rows[kN];
  for (int x = 0; x < kM; ++x) a_rows[x] = std::min(x * kSpan + FragmentRow(), item.m - i - 1);
  for (int y = 0; y < kN; ++y) b_rows[y] = std::min(y * kSpan + FragmentRow(), item.n - j - 1);

  Sums<kM, kN> sums = {};
  Columns columns(item, i, j, own.table, warp, team ? kWarps : 1);
#pragma unroll 1
  for (int done = 0, all = columns.left(); done < all; done += kColumns) {
    if (Column first; kColumns == kWindow && columns.AdvanceInTerm(first)) {
      const auto computed = [&](int c) {
        return Column{first.a + c * item.m, first.b + c * item.n};
      };
      AddColumns<kColumns>(computed, kColumns, a_rows, b_rows, sums);
      continue;
    }
    if (done % kWindow == 0) columns.Advance();
    const auto looked_up = [window = &own.table.window[done % kWindow]](int c) {
      return window[c];
    };
    AddColumns<kColumns>(looked_up, all - done, a_rows, b_rows, sums);
  }
  if (team) GatherTeam(shared.team, warp, sums);
  if (item.parts > 1) {
    if (warp == 0) shared.is_last = StorePart(own.assignment, 0, sums);
    __syncthreads();
    if (!shared.is_last) return;
    AddUpParts(own.assignment, 0, warp, kWarps, sums);
    GatherTeam(shared.team, warp, sums);
  }
  if (!team || warp == 0) AddToC(item, i, j, sums);
}

template <int kRows>
__device__ void CopyRows(SharedAddress to, const double* from, int rows) {
#pragma unroll
  for (int first = 0; first < kRows; first += kCopiers) {
    CopyAsyncIf(first < rows, to + first, from + first);
  }
}

// Computes a staged tile with the whole thread block. Each warp has kM x kN fragments of it.
template <int kM, int kN>
__device__ void StagedTile(const TileContext& site) {
  constexpr int kRowsOfA = 2 * kM * kSpan, kRowsOfB = 2 * kN * kSpan;
  const auto& [shared, own, warp, i, j] = site;
  const Item& item = own.assignment.item;
  const int my_column = Thread() / kCopiers, my_row = Thread() % kCopiers;
  const int rows_of_a = item.m - i - my_row, rows_of_b = item.n - j - my_row;  // From my_row on.
  const int my_i = warp % 2 * kM * kSpan, my_j = warp / 2 * kN * kSpan;

  Sums<kM, kN> sums = {};
  Columns columns(item, i, j, own.table);
  const int stages = CeilDiv(columns.left(), kStageColumns);
  for (int stage = 1 - kStages; stage < stages; ++stage) {
    if (stage >= 0) {
      AwaitCopies<kStages - 2>();
      __syncthreads();
    }
    if (const uint32_t ahead = stage + kStages - 1; static_cast<int>(ahead) < stages) {
      const uint32_t first = ahead * kStageColumns % kWindow;
      if (first == 0) columns.Advance();
      const Column from = own.table.window[first + my_column];
      const SharedAddress to(&shared.ring[ahead % kStages][my_column][my_row]);
      CopyRows<kRowsOfA>(to, from.a + my_row, rows_of_a);
      CopyRows<kRowsOfB>(to + kRowsOfA, from.b + my_row, rows_of_b);
    }
    CommitCopies();
    if (stage < 0) continue;

#pragma unroll
    for (int c = 0; c < kStageColumns; c += kDepth) {
      const double* column =
          shared.ring[static_cast<uint32_t>(stage) % kStages][c + FragmentColumn()];
      double a[kM], b[kN];
      for (int x = 0; x < kM; ++x) a[x] = column[my_i + x * kSpan + FragmentRow()];
      for (int y = 0; y < kN; ++y) b[y] = column[kRowsOfA + my_j + y * kSpan + FragmentRow()];
      MultiplyAdd(a, b, sums);
    }
  }
  __syncthreads();
  if (item.parts > 1) {
    if (!StorePart(own.assignment, warp, sums)) return;
    AddUpParts(own.assignment, warp, 0, 1, sums);
  }
  AddToC(item, i + my_i, j + my_j, sums);
}

constexpr __device__ int TileCode(int tile_m, int tile_n) { return tile_m * 16 + tile_n; }

// Dispatches on the tile sizes that ChooseTiles can give. The last staged tile of a row may be
// computed with a narrower size.
__device__ __forceinline__ void ComputeTile(const Item& item, const TileContext& site) {
  const bool narrow =
      item.executor == Executor::kStaged && item.n - site.j <= (item.tile_n - 2) * kSpan;
  switch (TileCode(item.tile_m, narrow ? item.tile_n - 2 : item.tile_n)) {
      // clang-format off
    case TileCode(1, 1): return DirectTile<1, 1>(site);
    case TileCode(2, 1): return DirectTile<2, 1>(site);
    case TileCode(3, 1): return DirectTile<3, 1>(site);
    case TileCode(4, 1): return DirectTile<4, 1>(site);
    case TileCode(8, 1): return DirectTile<8, 1>(site);
    case TileCode(2, 2): return DirectTile<2, 2>(site);
    case TileCode(3, 2): return DirectTile<3, 2>(site);
    case TileCode(4, 2): return DirectTile<4, 2>(site);
    case TileCode(3, 3): return DirectTile<3, 3>(site);
    case TileCode(4, 3): return DirectTile<4, 3>(site);
    case TileCode(3, 4): return DirectTile<3, 4>(site);
    case TileCode(4, 4): return DirectTile<4, 4>(site);
    case TileCode(8, 4):
    case TileCode(8, 6): return StagedTile<4, 3>(site);
    case TileCode(8, 8): return StagedTile<4, 4>(site);
    case TileCode(12, 4): return StagedTile<6, 2>(site);
    default:         return StagedTile<6, 3>(site);
      // clang-format on
  }
}

__global__ RANKMUX_BOUNDS(kThreads, kBlocksPerMultiprocessor) void Multiply(
    int blocks, const RANKMUX_GRID_CONSTANT Workspace workspace) {
  __shared__ BlockMemory shared;
  __shared__ WarpMemory memories[kWarps];
  const int warp = Shuffle(Warp(), 0);  // Tells the compiler that all lanes agree on it.
  WarpMemory& own = memories[warp];
  if (Lane() == 0) own.table.zeros = kZeros;

  ItemQueue queue(workspace, blocks, warp);
  while (true) {
    const int slot = queue.Next(shared.ticket);
    if (slot < 0) return;
    SyncWarp();
    if (Lane() == 0) {
      const Item item = Load(&workspace.items[slot]);
      own.assignment = {item, workspace.partials + item.partials,
                        item.heavy ? &workspace.arrivals[slot - item.part] : nullptr};
    }
    SyncWarp();
    const Item& item = own.assignment.item;
    if (queue.IsRefused(item.batch)) continue;
    for (int tile = item.first_tile; tile < item.tiles; tile += item.tile_stride) {
      const int rows = item.tile_m * kSpan, columns = item.tile_n * kSpan;
      const int across = item.n > columns ? tile / CeilDiv(item.m, rows) : 0;
      const int down = across > 0 ? tile % CeilDiv(item.m, rows) : tile;
      if (slot % kItemsPerBeat == 0) Beat(workspace.heartbeat);
      ComputeTile(item, {shared, own, warp, down * rows, across * columns});
    }
  }
}

}  // namespace

void LaunchProducts(Stream& stream, const Workspace& workspace, int multiprocessors) {
  const int blocks = multiprocessors * kBlocksPerMultiprocessor;
  LaunchEarly(stream, Multiply, {blocks}, kThreads, blocks, workspace);
}

}  // namespace rankmux::multiply::gpu
