// The four products of ../gpu/products.h, with plain multiply-adds. A block keeps a tile in
// registers, kDown x kAcross sums in each thread. One line of its rows and columns at a time passes
// through local memory, while the next is loaded. It is bound by the FP64 pipe.

#define kSide kLine  // The threads of a block form a square.
#define kDown (kMaxTileRows / kSide)
#define kAcross (kTileColumns / kSide)
#define kStrands (kMaxTileRows + kTileColumns)

// A row of the tile, or a column. Each column of a complex B gives two.
typedef struct {
  global const double* sources[2];  // For each term.
  int target;  // A row's plus a column's is an offset in W. Negative past the product's edge.
} RowOrColumn;

// The product of one h, for one set.
typedef struct {
  int fixed, varying;
  bool is_long;
  int set, h;
  Span run;
} Product;

INLINE int StrideOf(int role, int no) { return role == kB ? no : no * no; }

INLINE RowOrColumn Row(const Plane* plane, const Product* p, int row) {
  const int no = plane->layout.no, fast = row % no, slow = row / no;
  if (p->is_long) {
    return (RowOrColumn){{RowOfA(plane, kA, plane->a, p->set, fast, slow),
                          RowOfA(plane, p->fixed, p->h, p->set, slow, fast)},
                         (fast + slow * StrideOf(p->fixed, no)) * plane->layout.width};
  }
  return (RowOrColumn){{p->fixed == kB ? RowOfA(plane, kB, p->h, p->set, fast, slow)
                                       : RowOfA(plane, kC, p->h, p->set, slow, fast)},
                       row * no * plane->layout.width};
}

INLINE RowOrColumn Column(const Plane* plane, const Product* p, int column) {
  const int no = plane->layout.no, width = plane->layout.width;
  const int v = p->run.begin + column / width / no, hole = column / width % no;
  const int place = p->fixed == kB ? PlaceOf(&plane->box, p->h, v) : PlaceOf(&plane->box, v, p->h);
  const int cube = place * no * no * no * width + column % width;
  if (p->is_long) {
    return (RowOrColumn){{RowOfB(plane, p->fixed, p->h, p->varying, v, p->set, hole),
                          RowOfB(plane, kA, plane->a, p->varying, v, p->set, hole)},
                         cube + hole * StrideOf(p->varying, no) * width};
  }
  return (RowOrColumn){{RowOfB(plane, p->varying, v, kA, plane->a, p->set, hole)},
                       cube + hole * width};
}

// Loads this thread's element of a line, for every kSide-th strand. A complex column is read as
// (re, -im) and its neighbour as (im, re).
INLINE void Fetch(local const RowOrColumn* strands, int term, int line, int width, double* values) {
  const int element = Thread() % kSide, first = Thread() / kSide, part = first % width;
  const double sign = width == 2 && part == 0 && element % 2 == 1 ? -1 : 1;
#pragma unroll
  for (int i = 0; i < kDown + kAcross; ++i) {
    global const double* source = strands[first + i * kSide].sources[term] + line * kLine;
    values[i] = i < kDown ? source[element] : sign * source[element ^ part];
  }
}

INLINE void AddLine(local const double (*lines)[kStrands + 1], double (*sums)[kAcross]) {
#pragma unroll 4
  for (int element = 0; element < kLine; ++element) {
    local const double* a = &lines[element][Thread() % kSide];
    local const double* b = &lines[element][kMaxTileRows + Thread() / kSide];
#pragma unroll
    for (int xy = 0; xy < kDown * kAcross; ++xy) {
      const int x = xy % kDown, y = xy / kDown;
      sums[x][y] = fma(a[x * kSide], b[y * kSide], sums[x][y]);
    }
  }
}

// Adds the sums that lie inside the product to W, or stores them if `overwrites`. All loads of a
// row are issued before its stores, so that they are in flight together.
INLINE void WriteToW(local const RowOrColumn* strands, double (*sums)[kAcross], bool overwrites,
                     global double* w) {
#pragma unroll
  for (int x = 0; x < kDown; ++x) {
    const int down = strands[Thread() % kSide + x * kSide].target;
    int targets[kAcross];
#pragma unroll
    for (int y = 0; y < kAcross; ++y) {
      const int right = strands[kMaxTileRows + Thread() / kSide + y * kSide].target;
      targets[y] = (down | right) < 0 ? -1 : down + right;
      sums[x][y] += !overwrites && targets[y] >= 0 ? w[targets[y]] : 0;
    }
#pragma unroll
    for (int y = 0; y < kAcross; ++y) {
      if (targets[y] >= 0) w[targets[y]] = sums[x][y];
    }
  }
}

INLINE void MultiplyTile(const Plane* plane, int fixed, bool is_long, bool overwrites,
                         local RowOrColumn* strands, local double (*lines)[kStrands + 1]) {
  const Sizes layout = plane->layout;
  Product product = {fixed, fixed == kB ? kC : kB, is_long, BlockY() % layout.sets,
                     plane->box.spans[fixed].begin + BlockY() / layout.sets};
  product.run = fixed == kB ? RunOfC(&plane->box, plane->a, product.h)
                            : RunOfB(&plane->box, plane->a, product.h);
  const int rows = layout.no * layout.no, columns = layout.no * SizeOf(product.run) * layout.width;
  const int tiles_down = DivideRoundingUp(rows, kMaxTileRows);
  const int first_column = BlockX() / tiles_down * kTileColumns;
  if (first_column >= columns) return;

  if (Thread() < kMaxTileRows) {
    const int row = BlockX() % tiles_down * kMaxTileRows + Thread();
    strands[Thread()] = Row(plane, &product, min(row, rows - 1));
    if (row >= rows) strands[Thread()].target = -1;
  } else if (Thread() < kStrands) {
    const int column = first_column + Thread() - kMaxTileRows;
    strands[Thread()] = Column(plane, &product, min(column, columns - 1));
    if (column >= columns) strands[Thread()].target = -1;
  }
  SyncThreads();

  const int per_term = layout.row / kLine, stages = is_long ? 2 * per_term : per_term;
  double sums[kDown][kAcross] = {{0}}, fetched[kDown + kAcross];
  Fetch(strands, 0, 0, layout.width, fetched);
  for (int next = 1; next <= stages; ++next) {
#pragma unroll
    for (int i = 0; i < kDown + kAcross; ++i)
      lines[Thread() % kSide][Thread() / kSide + i * kSide] = fetched[i];
    SyncThreads();
    const int term = next >= per_term;
    if (next < stages) Fetch(strands, term, next - term * per_term, layout.width, fetched);
    AddLine(lines, sums);
    SyncThreads();
  }
  WriteToW(strands, sums, overwrites, W(plane, product.set, 0));
}

// The short product with b fixed is the first of the four, so it stores to W where the others add.
KERNEL(kSide* kSide) MultiplyWithFixedB(PackedPlane packed, int is_long) {
  const Plane plane = UnpackPlane(packed);
  local RowOrColumn strands[kStrands];
  local double lines[kLine][kStrands + 1];
  MultiplyTile(&plane, kB, is_long, !is_long, strands, lines);
}

KERNEL(kSide* kSide) MultiplyWithFixedC(PackedPlane packed, int is_long) {
  const Plane plane = UnpackPlane(packed);
  local RowOrColumn strands[kStrands];
  local double lines[kLine][kStrands + 1];
  MultiplyTile(&plane, kC, is_long, false, strands, lines);
}
