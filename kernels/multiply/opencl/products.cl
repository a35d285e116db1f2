// One kernel for all shapes. A block owns a tile of C, and each of its threads keeps 4 x 4 sums in
// registers. The columns of the tile's product pass through local memory, kStageColumns at a time,
// whatever tasks they come from. If the tile is small, the threads form teams that share out the
// columns. It is bound by latency and by local memory.

#define kProductThreads 64
#define kSums 4  // Of a thread, along each side.
#define kStageColumns 16
#define kCopiers (kProductThreads / kStageColumns)  // The threads that copy one column.

// How the threads of a block lie over the tile whose corner is C(i, j).
typedef struct {
  int i, j, rows, columns;
  int down, across, teams;
} Tiling;

typedef union {
  // A, B, then padding against bank conflicts.
  double stage[kStageColumns][2 * kTileSide + kCopiers];
  double sums[kSums][kSums][kProductThreads];
} TileMemory;

// Copies this thread's rows of a column of A and of B to `out`. The column must belong to `term` or
// a later one. Returns the term that it belongs to.
INLINE global const Term* StageColumn(const Item* item, const Tiling* tile, int column,
                                      global const Term* term, local double* out) {
  const bool exists = column < item->columns;
  while (exists && term->end <= column) ++term;
  const long l = column - term->begin;
  global const double *a = term->a + l * item->m + tile->i, *b = term->b + l * item->n + tile->j;
  double values[2][kTileSide / kCopiers];
#pragma unroll
  for (int n = 0; n < kTileSide / kCopiers; ++n) {
    const int row = n * kCopiers + Thread() % kCopiers;
    values[0][n] = exists && row < tile->rows ? a[row] : 0;
    values[1][n] = exists && row < tile->columns ? b[row] : 0;
  }
#pragma unroll
  for (int n = 0; n < kTileSide / kCopiers; ++n) {
    const int row = n * kCopiers + Thread() % kCopiers;
    out[row] = values[0][n], out[kTileSide + row] = values[1][n];
  }
  return term;
}

// Leaves each thread's sums in local memory.
INLINE void SumTile(const Item* item, const Tiling* tile, local TileMemory* memory) {
  const int row = Thread() % tile->down, column = Thread() / tile->down % tile->across;
  const int team = Thread() / (tile->down * tile->across), mine = Thread() / kCopiers;
  global const Term* term = item->terms;
  double sums[kSums][kSums] = {{0}};
  for (int first = 0; first < item->columns; first += kStageColumns) {
    term = StageColumn(item, tile, first + mine, term, memory->stage[mine]);
    SyncThreads();
#pragma unroll 2
    for (int l = team; l < kStageColumns; l += tile->teams) {
      double a[kSums], b[kSums];
#pragma unroll
      for (int x = 0; x < kSums; ++x) {
        a[x] = memory->stage[l][row + x * tile->down];
        b[x] = memory->stage[l][kTileSide + column + x * tile->across];
      }
#pragma unroll
      for (int xy = 0; xy < kSums * kSums; ++xy)
        sums[xy / kSums][xy % kSums] =
            fma(a[xy % kSums], b[xy / kSums], sums[xy / kSums][xy % kSums]);
    }
    SyncThreads();
  }
#pragma unroll
  for (int xy = 0; xy < kSums * kSums; ++xy)
    memory->sums[xy / kSums][xy % kSums][Thread()] = sums[xy / kSums][xy % kSums];
}

// Adds up the teams' sums in a fixed order.
INLINE void AddToC(const Item* item, const Tiling* tile, local const TileMemory* memory) {
  const int team_size = tile->down * tile->across;
  for (int e = Thread(); e < tile->rows * tile->columns; e += kProductThreads) {
    const int row = e % tile->rows, column = e / tile->rows;
    local const double* first =
        &memory->sums[column / tile->across][row / tile->down]
                     [column % tile->across * tile->down + row % tile->down];
    double sum = 0;
    for (int team = 0; team < tile->teams; ++team) sum += first[team * team_size];
    item->c[(long)(tile->j + column) * item->m + tile->i + row] += item->alpha * sum;
  }
}

KERNEL(kProductThreads)
Multiply(global const Counters* counters, global const Item* items, global uint* heartbeat) {
  local TileMemory memory;
  for (int slot = BlockX(); slot < counters->block_items; slot += get_num_groups(0)) {
    const Item item = items[slot];
    const int tiles = (counters->refused >> item.batch & 1) != 0 ? 0 : item.tiles;
    const int tiles_down = DivideRoundingUp(item.m, kTileSide);
    for (int number = item.first_tile; number < tiles; number += item.tile_stride) {
      if (slot % kItemsPerBeat == 0) Beat(heartbeat);
      Tiling tile = {number % tiles_down * kTileSide, number / tiles_down * kTileSide};
      tile.rows = min(item.m - tile.i, kTileSide), tile.columns = min(item.n - tile.j, kTileSide);
      tile.down = tile.rows > kTileSide / 2 ? 8 : 4;
      tile.across = tile.columns > kTileSide / 2 ? 8 : 4;
      tile.teams = kProductThreads / (tile.down * tile.across);
      SumTile(&item, &tile, &memory);
      SyncThreads();
      AddToC(&item, &tile, &memory);
      SyncThreads();
    }
  }
}
