// The integrate sweep. A block owns a task. It cuts the task into strips of kStripWidth values of
// x, and each strip into patches with one column for each thread. A thread keeps its x for a whole
// strip, so it gathers its moments in y and z in registers. At the end of a strip they are combined
// in local memory and multiplied by the powers of x.
//
// One pass over the task serves kPowers powers of y and as many of z, so that the same code does
// any degree. Each point is one load from the L2 cache, which bounds the sweep.

#define kPatchRows 4
#define kPatchColumns (kStripWidth * kPatchRows)
#define kPowers 4
#define kPlanes 32  // The planes swept at a time, which bounds the steps of a GaussianWalk.

typedef struct {
  double weights[kPlanes][kPowers];  // Along z. Those of a stencil include the Gaussian.
  int planes[kPlanes];               // Positions in the level's grid.
  double sums[kPowers * kPowers][kPatchColumns + 1];
} SweepMemory;

typedef struct {
  Footprint footprint;
  double damping;
  global const Lattice* lattice;
  global const short* stencils;
  global const double* grid;
  global double* moments;
  int degree;
  bool is_sphere;
  int first_j, first_k;  // The lowest powers of y and z in this pass.
  Range slab;
} Sweep;

// One axis's term of an index into the level's grid. Negative outside the task's window.
INLINE int PositionOf(const Sweep* sweep, int axis, int offset) {
  global const Lattice* lattice = sweep->lattice;
  const int index = Wrap(sweep->footprint.corner[axis] + offset, lattice->npts_global[axis]);
  if (!Contains(Window(sweep->footprint.border_mask, lattice, axis), index)) return -1;
  return index * (axis > 0 ? lattice->npts_local[0] : 1) * (axis > 1 ? lattice->npts_local[1] : 1);
}

INLINE void TabulatePlane(const Sweep* sweep, int plane, local SweepMemory* memory) {
  const double u = sweep->slab.first + plane - sweep->footprint.outline.centre[2];
  double weight = Power(u, sweep->first_k);
  if (!sweep->is_sphere)
    weight *= exp(-sweep->footprint.zetp * sweep->lattice->metric[2][2] * u * u);
  for (int k = 0; k < kPowers; ++k, weight *= u) memory->weights[plane][k] = weight;
  memory->planes[plane] = PositionOf(sweep, 2, sweep->slab.first + plane);
}

// Adds the column at offsets (x, y) to sums[j][k].
INLINE void AddColumn(const Sweep* sweep, int x, int position_x, int y,
                      local const SweepMemory* memory, double (*sums)[kPowers]) {
  const Outline outline = sweep->footprint.outline;
  const double zetp = sweep->footprint.zetp, uy = y - outline.centre[1];
  const Parabola parabola = ParabolaAt(sweep->lattice->metric, x - outline.centre[0], uy);
  const Range zs =
      Overlap(sweep->slab, sweep->is_sphere ? SphereColumn(outline, parabola)
                                            : StencilColumn(outline, sweep->stencils, x, y));
  const int position_y = PositionOf(sweep, 1, y);
  if (IsEmpty(zs) || (position_x | position_y) < 0) return;
  global const double* column = sweep->grid + position_x + position_y;
  const uint inside =
      (2U << (zs.last - sweep->slab.first)) - (1U << (zs.first - sweep->slab.first));

  GaussianWalk walk;
  if (sweep->is_sphere) walk = WalkFrom(zetp, parabola, zs.first - outline.centre[2]);
  double lines[kPowers] = {0};
  // From the slab's first plane, so that neighbouring threads read neighbouring values.
  for (uint rest = inside, first = 0; rest != 0; rest >>= kPlanesAtOnce, first += kPlanesAtOnce) {
    if (rest % (1 << kPlanesAtOnce) == 0) continue;
    double values[kPlanesAtOnce];
#pragma unroll
    for (int n = 0; n < kPlanesAtOnce; ++n) {
      const int plane = memory->planes[first + n];
      values[n] = (rest >> n & 1) != 0 && (!sweep->is_sphere || plane >= 0) ? column[plane] : 0;
    }
#pragma unroll
    for (int n = 0; n < kPlanesAtOnce; ++n) {
      if (sweep->is_sphere && (rest >> n & 1) != 0) {
        values[n] *= walk.value;
        walk = Step(walk, sweep->damping);
      }
#pragma unroll
      for (int k = 0; k < kPowers; ++k)
        lines[k] = fma(values[n], memory->weights[first + n][k], lines[k]);
    }
  }

  double weight = Power(uy, sweep->first_j) * (sweep->is_sphere ? 1 : exp(-zetp * parabola.c));
#pragma unroll
  for (int j = 0; j < kPowers; ++j, weight *= uy) {
#pragma unroll
    for (int k = 0; k < kPowers; ++k) sums[j][k] = fma(lines[k], weight, sums[j][k]);
  }
}

// Multiplies the strip's sums by the powers of x, and adds them to the moments. Two threads take
// each (j, k) of the pass: one the even powers of x, and one the odd.
INLINE void SpreadOverX(const Sweep* sweep, int first_x, local const SweepMemory* memory) {
  const int pair = Thread() % (kPowers * kPowers);
  const int j = sweep->first_j + pair / kPowers, k = sweep->first_k + pair % kPowers;
  const int first_i = Thread() / (kPowers * kPowers);
  if (first_i + j + k > sweep->degree) return;
  const double first_u = first_x - sweep->footprint.outline.centre[0];
  double terms[kStripWidth];
#pragma unroll
  for (int x = 0; x < kStripWidth; ++x) {
    terms[x] = 0;
#pragma unroll
    for (int row = 0; row < kPatchRows; ++row)
      terms[x] += memory->sums[pair][row * kStripWidth + x];
    if (first_i > 0) terms[x] *= first_u + x;
  }
  for (int i = first_i; i + j + k <= sweep->degree; i += 2) {
    double sum = 0;
#pragma unroll
    for (int x = 0; x < kStripWidth; ++x) {
      sum += terms[x];
      terms[x] *= (first_u + x) * (first_u + x);
    }
    sweep->moments[CartesianIndex((int3)(i, j, k))] += sum;
  }
}

INLINE void SweepSlab(const Sweep* sweep, local SweepMemory* memory) {
  const Range xs = sweep->footprint.box[0], ys = sweep->footprint.box[1];
  TabulatePlane(sweep, Thread(), memory);
  for (int first_x = xs.first; first_x <= xs.last; first_x += kStripWidth) {
    SyncThreads();
    const int x = first_x + Thread() % kStripWidth, position_x = PositionOf(sweep, 0, x);
    double sums[kPowers][kPowers] = {{0}};
    for (int y = ys.first + Thread() / kStripWidth; y <= ys.last; y += kPatchRows)
      AddColumn(sweep, x, position_x, y, memory, sums);
#pragma unroll
    for (int pair = 0; pair < kPowers * kPowers; ++pair)
      memory->sums[pair][Thread()] = sums[pair / kPowers][pair % kPowers];
    SyncThreads();
    SpreadOverX(sweep, first_x, memory);
  }
}

INLINE void SweepTask(const DeviceCall* call, int first_task, bool is_sphere,
                      local SweepMemory* memory) {
  Beat(call->heartbeat);
  global const PlacedTask* task = &call->list->placed[first_task + BlockX()];
  global const Lattice* lattice = &call->list->tables.lattices[task->footprint.level];
  Sweep sweep = {.footprint = task->footprint,
                 .damping = task->damping[2],
                 .lattice = lattice,
                 .stencils = call->list->tables.stencils,
                 .grid = call->grids + lattice->first_point,
                 .moments = call->gridded +
                            FirstCoefficient(call->list->by_shape, task->slot, call->extra_degree),
                 .degree = task->footprint.degree + call->extra_degree,
                 .is_sphere = is_sphere};
  for (int t = Thread(); t < NumCartesians(sweep.degree); t += kPatchColumns) sweep.moments[t] = 0;

  const Range zs = sweep.footprint.box[2];
  const int passes = NumPlanar(sweep.degree / kPowers);
  for (int step = 0; step < passes * DivideRoundingUp(zs.last - zs.first + 1, kPlanes); ++step) {
    const int3 pass = PowersOf(NumCartesians(sweep.degree / kPowers - 1) + step % passes);
    sweep.first_j = kPowers * pass.y, sweep.first_k = kPowers * pass.z;
    sweep.slab = Overlap(zs, Moved((Range){0, kPlanes - 1}, zs.first + step / passes * kPlanes));
    SweepSlab(&sweep, memory);
  }
}

KERNEL(kPatchColumns) IntegrateStencils(PackedDeviceCall packed, int first_task) {
  const DeviceCall call = UnpackDeviceCall(packed);
  local SweepMemory memory;
  SweepTask(&call, first_task, false, &memory);
}

KERNEL(kPatchColumns) IntegrateSpheres(PackedDeviceCall packed, int first_task) {
  const DeviceCall call = UnpackDeviceCall(packed);
  local SweepMemory memory;
  SweepTask(&call, first_task, true, &memory);
}
