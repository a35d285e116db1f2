// One kernel for all shapes. A block owns a tile of C. Each of its threads keeps up to 4 x 4 sums
// in registers, and loads their operands straight from global memory. If the tile is small, the
// threads form teams that share out the terms. It is bound by latency and by the L1 cache.

#define kProductThreads 64
#define kMostSums 4  // Of a thread, along each side.

// How the threads of a block lie over the tile whose corner is C(i, j).
typedef struct {
  int i, j, rows, columns;
  int down, across, teams;
} Tiling;

// Leaves the thread's `m` x `n` sums in local memory. Rows past the edge repeat the last one.
INLINE void SumTerms(const Item* item, const Tiling* tile, int m, int n,
                     local double (*partials)[kMostSums][kProductThreads]) {
  const int row = Thread() % tile->down, column = Thread() / tile->down % tile->across;
  int a_rows[kMostSums], b_rows[kMostSums];
#pragma unroll
  for (int x = 0; x < kMostSums; ++x) {
    a_rows[x] = tile->i + min(row + x * tile->down, tile->rows - 1);
    b_rows[x] = tile->j + min(column + x * tile->across, tile->columns - 1);
  }

  double sums[kMostSums][kMostSums] = {{0}};
  for (int t = Thread() / (tile->down * tile->across); t < item->num_terms; t += tile->teams) {
    Term term = item->terms[t];
#pragma unroll 4
    for (int l = term.begin; l < term.end; ++l, term.a += item->m, term.b += item->n) {
#pragma unroll
      for (int xy = 0; xy < kMostSums * kMostSums; ++xy) {
        const int x = xy % kMostSums, y = xy / kMostSums;
        if (x < m && y < n) sums[y][x] = fma(term.a[a_rows[x]], term.b[b_rows[y]], sums[y][x]);
      }
    }
  }
#pragma unroll
  for (int xy = 0; xy < kMostSums * kMostSums; ++xy) {
    const int x = xy % kMostSums, y = xy / kMostSums;
    if (x < m && y < n) partials[y][x][Thread()] = sums[y][x];
  }
}

// Makes constants of both counts.
INLINE void SumTile(const Item* item, const Tiling* tile,
                    local double (*partials)[kMostSums][kProductThreads]) {
  const int m = DivideRoundingUp(tile->rows, tile->down);
  const int n = DivideRoundingUp(tile->columns, tile->across);
  if (max(m, n) == 1) return SumTerms(item, tile, 1, 1, partials);
  if (max(m, n) == 2) return SumTerms(item, tile, 2, 2, partials);
  if (n == 1) return SumTerms(item, tile, 4, 1, partials);
  if (m == 1) return SumTerms(item, tile, 1, 4, partials);
  if (max(m, n) == 3) return SumTerms(item, tile, 3, 3, partials);
  SumTerms(item, tile, 4, 4, partials);
}

// Adds up the teams' sums in a fixed order.
INLINE void Deliver(const Item* item, const Tiling* tile,
                    local const double (*partials)[kMostSums][kProductThreads]) {
  const int team_size = tile->down * tile->across;
  for (int e = Thread(); e < tile->rows * tile->columns; e += kProductThreads) {
    const int row = e % tile->rows, column = e / tile->rows;
    local const double* first = &partials[column / tile->across][row / tile->down]
                                         [column % tile->across * tile->down + row % tile->down];
    double sum = 0;
    for (int team = 0; team < tile->teams; ++team) sum += first[team * team_size];
    item->c[(long)(tile->j + column) * item->m + tile->i + row] += item->alpha * sum;
  }
}

KERNEL(kProductThreads) Multiply(global const Tally* tally, global const Item* items) {
  local double partials[kMostSums][kMostSums][kProductThreads];
  for (int slot = BlockX(); slot < tally->block_items; slot += get_num_groups(0)) {
    const Item item = items[slot];
    const int tiles = (tally->refused >> item.job & 1) != 0 ? 0 : item.tiles;
    const int tiles_down = DivideRoundingUp(item.m, kTileSide);
    for (int number = item.first_tile; number < tiles; number += item.tile_stride) {
      Tiling tile = {number % tiles_down * kTileSide, number / tiles_down * kTileSide};
      tile.rows = min(item.m - tile.i, kTileSide), tile.columns = min(item.n - tile.j, kTileSide);
      tile.down = tile.rows > kTileSide / 2 ? 8 : 4;
      tile.across = tile.columns > kTileSide / 2 ? 8 : 4;
      tile.teams = kProductThreads / (tile.down * tile.across);
      SumTile(&item, &tile, partials);
      SyncThreads();
      Deliver(&item, &tile, partials);
      SyncThreads();
    }
  }
}
