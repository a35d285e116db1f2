// The collocate sweep. A block owns a private copy of one tile, in registers: each thread has a
// column along z. It works through a VisitRun, some of the tasks that touch the tile, and writes
// the copy once. A second kernel adds the copies of each tile in a fixed order.
//
// Two threads stage each visit in local memory. Then all work through the visits together: a thread
// reduces the polynomial to one in z by Horner's rule, with the same loops for any degree. The
// sweep is bound by instruction issue.

#define kTileColumns (kTileEdge * kTileEdge)
#define kMostStaged (kTileColumns / 2)
#define kCoefficientRoom ((kMaxDegree + 1) * (kMaxDegree + 2) * (kMaxDegree + 3) / 6)

typedef struct {
  Outline outline;
  int offsets[3];  // The tile's origin, as offsets from the task's corner.
  int degree;
  union {
    double gaussians[2 * kTileEdge + kTileDepth];  // Of a stencil, along x, y and z.
    struct {
      double zetp, damping;
      Range windows[3];  // From the tile's origin.
    } sphere;
  } rule;
} Staged;

// Stages a visit in local memory. Two neighbouring threads call this, and each does half.
INLINE void Stage(const DeviceCall* call, global const Tile* tile, ulong visit, bool spheres,
                  local Staged* out, local double* coefficients) {
  global const PlacedTask* task = &call->list->placed[TaskOfVisit(visit)];
  global const Footprint* footprint = &task->footprint;
  global const Lattice* lattice = &call->list->tables.lattices[tile->level];
  const int degree = footprint->degree + call->extra_degree, side = Thread() % 2;
  global const double* polynomial =
      call->gridded + FirstCoefficient(call->list->by_shape, task->slot, call->extra_degree);
#pragma unroll 4
  for (int t = side; t < NumCartesians(degree); t += 2) coefficients[t] = polynomial[t];

  for (int i = side; !spheres && i < 2 * kTileEdge + kTileDepth; i += 2) {
    const int d = min(i / kTileEdge, 2);
    const double u = OffsetOfVisit(visit, d) + i - d * kTileEdge - footprint->outline.centre[d];
    out->rule.gaussians[i] = exp(-footprint->zetp * lattice->metric[d][d] * u * u);
  }
  if (side != 0) return;
  out->outline = footprint->outline;
  out->degree = degree;
  for (int d = 0; d < 3; ++d) {
    out->offsets[d] = OffsetOfVisit(visit, d);
    if (spheres) {
      out->rule.sphere.windows[d] =
          Moved(Window(footprint->border_mask, lattice, d), -tile->origin[d]);
    }
  }
  if (!spheres) return;
  out->rule.sphere.zetp = footprint->zetp;
  out->rule.sphere.damping = task->damping[2];
}

// The coefficient of z^k along the column at (x, y).
INLINE double Narrow(local const double* coefficients, int degree, int k, double x, double y) {
  const int top = NumCartesians(degree - 1) + k, below = NumPlanar(degree - 1);
  double line = 0;
  for (int jk = degree, row = top + below; jk >= k; row -= jk--) {
    double sum = coefficients[row];
    for (int l = degree, index = row, step = below; l > jk; step -= l--)
      sum = fma(sum, x, coefficients[index -= step]);
    line = fma(line, y, sum);
  }
  return line;
}

INLINE void AddVisit(local const Staged* visit, local const double* coefficients, bool spheres,
                     Matrix metric, global const short* stencils, double* sums) {
  const int column = Thread() % kTileEdge, row = Thread() / kTileEdge;
  const int2 offsets = (int2)(visit->offsets[0] + column, visit->offsets[1] + row);
  const double x = offsets.x - visit->outline.centre[0], y = offsets.y - visit->outline.centre[1],
               z = visit->offsets[2] - visit->outline.centre[2];
  const Parabola parabola = ParabolaAt(metric, x, y);
  Range zs;
  if (spheres) {
    local const Range* windows = visit->rule.sphere.windows;
    if (!Contains(windows[0], column) || !Contains(windows[1], row)) return;
    zs = Overlap(Moved(SphereColumn(visit->outline, parabola), -visit->offsets[2]), windows[2]);
  } else {
    zs = Moved(StencilColumn(visit->outline, stencils, offsets.x, offsets.y), -visit->offsets[2]);
  }
  zs = Overlap(zs, (Range){0, kTileDepth - 1});
  if (IsEmpty(zs)) return;
  const uint inside = (2U << zs.last) - (1U << zs.first);

  local const double* gaussians = visit->rule.gaussians;
  const double across = spheres ? 1 : gaussians[column] * gaussians[kTileEdge + row];
  const int degree = visit->degree;
  const double leading = across * coefficients[NumCartesians(degree) - 1];
  double values[kTileDepth];
#pragma unroll
  for (int n = 0; n < kTileDepth; ++n) values[n] = leading;
  for (int k = degree - 1; k >= 0; --k) {
    const double line = across * Narrow(coefficients, degree, k, x, y);
#pragma unroll
    for (int n = 0; n < kTileDepth; ++n) values[n] = fma(values[n], z + n, line);
  }

  GaussianWalk walk;
  if (spheres) walk = WalkFrom(visit->rule.sphere.zetp, parabola, z + zs.first);
#pragma unroll
  for (int n = 0; n < kTileDepth; ++n) {
    const double gaussian = spheres ? walk.value : gaussians[2 * kTileEdge + n];
    if ((inside & 1U << n) == 0) continue;
    sums[n] = fma(values[n], gaussian, sums[n]);
    if (spheres) walk = Step(walk, visit->rule.sphere.damping);
  }
}

INLINE void SweepRun(const DeviceCall* call, int first_run, int max_degree, bool spheres,
                     local Staged* staged, local double* coefficients) {
  global const ListArrays* list = call->list;
  Beat(call->heartbeat);
  const VisitRun run = list->visit_runs[first_run + BlockX()];
  global const Tile* tile = &list->tiles[run.tile];
  const Matrix metric = list->tables.lattices[tile->level].metric;
  global const short* stencils = list->tables.stencils;
  const int pitch = NumCartesians(max_degree), round = min(kMostStaged, kCoefficientRoom / pitch);

  double sums[kTileDepth] = {0};
  for (int first = 0; first < run.num_visits; first += round) {
    const int count = min(round, run.num_visits - first), mine = Thread() / 2;
    if (mine < count) {
      Stage(call, tile, list->visits[run.first_visit + first + mine], spheres, &staged[mine],
            coefficients + mine * pitch);
    }
    SyncThreads();
    for (int v = 0; v < count; ++v)
      AddVisit(&staged[v], coefficients + v * pitch, spheres, metric, stencils, sums);
    SyncThreads();
  }
  global double* copy = call->copies + (long)run.copy * kTilePoints + Thread();
#pragma unroll
  for (int n = 0; n < kTileDepth; ++n) copy[n * kTileColumns] = sums[n];
}

KERNEL(kTileColumns) CollocateStencils(PackedDeviceCall packed, int first_run, int max_degree) {
  const DeviceCall call = UnpackDeviceCall(packed);
  local Staged staged[kMostStaged];
  local double coefficients[kCoefficientRoom];
  SweepRun(&call, first_run, max_degree, false, staged, coefficients);
}

KERNEL(kTileColumns) CollocateSpheres(PackedDeviceCall packed, int first_run, int max_degree) {
  const DeviceCall call = UnpackDeviceCall(packed);
  local Staged staged[kMostStaged];
  local double coefficients[kCoefficientRoom];
  SweepRun(&call, first_run, max_degree, true, staged, coefficients);
}

// Sums the private copies of each tile into the grid. A block takes one chunk of a tile, and a
// thread one point.
KERNEL(kChunkDepth* kTileColumns) AddCopies(PackedDeviceCall packed, int first_tile) {
  const DeviceCall call = UnpackDeviceCall(packed);
  global const Tile* tile = &call.list->tiles[first_tile + BlockX() / kTileChunks];
  global const Lattice* lattice = &call.list->tables.lattices[tile->level];
  const int point = BlockX() % kTileChunks * kChunkDepth * kTileColumns + Thread();
  const int3 at = vload3(0, tile->origin) +
                  (int3)(point % kTileEdge, point / kTileEdge % kTileEdge, point / kTileColumns);
  const int3 n = vload3(0, lattice->npts_local);
  if (any(at >= n)) return;

  double sum = 0;
  if (all(at < vload3(0, lattice->npts_global))) {
    global const double* copies = call.copies + (long)tile->first_copy * kTilePoints + point;
#pragma unroll 8
    for (long s = 0; s < tile->num_copies; ++s) sum += copies[s * kTilePoints];
  }
  call.grids[lattice->first_point + ((long)at.z * n.y + at.y) * n.x + at.x] = sum;
}
