// The two rules of ../footprint.h. The expressions are the same to the last bit, since they decide
// which points a task touches.

typedef global const double (*Matrix)[3];

INLINE bool IsEmpty(Range r) { return r.first > r.last; }
INLINE bool Contains(Range r, int i) { return r.first <= i && i <= r.last; }
INLINE Range Overlap(Range a, Range b) {
  return (Range){max(a.first, b.first), min(a.last, b.last)};
}
INLINE Range Moved(Range r, int shift) { return (Range){r.first + shift, r.last + shift}; }

INLINE int Folded(int offset) { return max(-offset, offset - 1); }
INLINE Range Unfolded(int reach) { return (Range){-reach, reach + 1}; }

INLINE double3 Times(double3 v, Matrix m) {
  return v.x * vload3(0, m[0]) + v.y * vload3(0, m[1]) + v.z * vload3(0, m[2]);
}

INLINE int RadiusInSteps(global const Lattice* lattice, double radius) {
  return max(1, (int)ceil(radius * lattice->finest_steps_per_bohr));
}

// Computes a task's footprint, except for outline.stencil and degree, which FootprintOf fills in.
INLINE Footprint Place(global const Task* task, double3 a, double za, double zb,
                       global const Lattice* lattice, bool is_sphere) {
  Footprint footprint = {.zetp = za + zb,
                         .box = {{0, -1}, {0, -1}, {0, -1}},
                         .level = task->level,
                         .border_mask = task->border_mask};
  if (task->radius < lattice->least_radius) return footprint;

  const double3 p = a + zb / footprint.zetp * vload3(0, task->rab);
  const double3 corner = floor(Times(p, lattice->dh_inv));
  Outline* outline = &footprint.outline;
  vstore3(Times(p - Times(corner, lattice->dh), lattice->dh_inv), 0, outline->centre);
  const int steps = RadiusInSteps(lattice, task->radius);
  const double rounded = steps * lattice->finest_step;
  if (is_sphere) {
    outline->squared_radius =
        fmin(task->radius * task->radius, kNegligibleExponent / footprint.zetp);
  } else {
    outline->pitch = steps + 2;
  }
#pragma unroll
  for (int d = 0; d < 3; ++d) {
    footprint.corner[d] =
        Wrap(Along(convert_int3(corner), d) - lattice->shift_local[d], lattice->npts_global[d]);
    const double reach = sqrt(outline->squared_radius) * lattice->steps_per_bohr[d] + 0.01;
    footprint.box[d] =
        is_sphere ? (Range){ceil(outline->centre[d] - reach), floor(outline->centre[d] + reach)}
                  : Unfolded(1e-8 + sqrt(rounded * rounded) * lattice->dh_inv[d][d]);
  }
  return footprint;
}

INLINE Range Window(int border_mask, global const Lattice* lattice, int axis) {
  const int border = lattice->border_width[axis];
  const int lower = (border_mask >> (2 * axis) & 1) * border;
  const int upper = (border_mask >> (2 * axis + 1) & 1) * border;
  return (Range){lower, min(lattice->npts_local[axis] - upper, lattice->npts_global[axis]) - 1};
}

typedef struct {
  double a, b, c;
} Parabola;

INLINE Parabola ParabolaAt(Matrix metric, double x, double y) {
  return (Parabola){metric[2][2], fma(metric[0][2], x, metric[1][2] * y),
                    fma(fma(metric[0][0], x, 2 * metric[0][1] * y), x, metric[1][1] * y * y)};
}

typedef struct {
  double value, ratio;
} GaussianWalk;

INLINE GaussianWalk WalkFrom(double zetp, Parabola p, double z) {
  return (GaussianWalk){exp(-zetp * fma(fma(p.a, z, 2 * p.b), z, p.c)),
                        exp(-zetp * fma(p.a, 2 * z + 1, 2 * p.b))};
}

INLINE GaussianWalk Step(GaussianWalk walk, double damping) {
  return (GaussianWalk){walk.value * walk.ratio, walk.ratio * damping};
}

INLINE Range StencilColumn(Outline outline, global const short* stencils, int x, int y) {
  const int edge = outline.pitch - 1;
  return Unfolded(
      stencils[outline.stencil + min(Folded(y), edge) * outline.pitch + min(Folded(x), edge)]);
}

INLINE Range SphereColumn(Outline outline, Parabola p) {
  const double inverse = 1 / p.a;
  const double discriminant = fma(p.b, p.b, p.a * (outline.squared_radius - p.c));
  if (!(discriminant >= 0)) return (Range){0, -1};
  const double root = sqrt(discriminant);
  return (Range){ceil(fma(-root - p.b, inverse, outline.centre[2])),
                 floor(fma(root - p.b, inverse, outline.centre[2]))};
}

// False only if no point in the box of offsets from `low` to `high` lies inside the shape.
INLINE bool MayTouch(Outline outline, Matrix metric, global const short* stencils, int3 low,
                     int3 high) {
  if (outline.pitch != 0) {
    const int3 nearest = clamp((int3)0, low, high);
    const Range column = StencilColumn(outline, stencils, nearest.x, nearest.y);
    return !IsEmpty(Overlap(column, (Range){low.z, high.z}));
  }
  const double3 centre = vload3(0, outline.centre);
  const double3 least = convert_double3(low) - centre, most = convert_double3(high) - centre;
  double3 u = 0;
  for (int round = 0; round < 2; ++round) {
    u.x = clamp(u.x - Times(u, metric).x / metric[0][0], least.x, most.x);
    u.y = clamp(u.y - Times(u, metric).y / metric[1][1], least.y, most.y);
    u.z = clamp(u.z - Times(u, metric).z / metric[2][2], least.z, most.z);
  }
  const double3 slope = Times(u, metric);
  return dot(slope, 2 * select(most, least, slope > 0) - u) <= outline.squared_radius * (1 + 1e-6);
}
