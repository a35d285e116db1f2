// The basis transforms of ../transform.h, which explains each step. A block takes a run of tasks of
// one shape, and a thread stays with one task. If the host defines kSpills as 1, the scratch memory
// is global and not local.

#if kSpills
typedef global double Scratch;
#else
typedef local double Scratch;
#endif

// A thread's view of its task.
typedef struct {
  const Quantity* quantity;
  global const Tables* tables;
  global const Pair* pair;
  Shape shape;
  int first, step;  // This thread takes the items first, first + step, ... of each loop.

  Scratch* scratch;
  int stride;
  int la, lb, degree, rows, columns;  // As in ScratchLayout.
  int matrix, in_u, density, size;    // As in ScratchLayout.

  global double *gridded, *cab;
  global Gradient* gradient;
} Transform;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares i.
#define FOR_MINE(t, i, n) for (int i = t->first; i < (n); i += t->step)

INLINE Scratch* At(const Transform* t, int i) { return t->scratch + i * t->stride; }
INLINE Scratch* Element(const Transform* t, int a, int b) {
  return At(t, t->matrix + a * t->columns + b);
}
INLINE double Moment(const Transform* t, int3 powers) {
  return *At(t, t->in_u + CartesianIndex(powers));
}

// Element (a, b) of the matrix, or if `ending` of cab. a and b number all Cartesians from degree 0,
// so cab counts as zero outside the task's shape.
INLINE double Linked(const Transform* t, bool ending, int a, int b) {
  if (!ending) return *Element(t, a, b);
  a -= FirstOf(t->shape.a), b -= FirstOf(t->shape.b);
  const int rows = SizeOf(t->shape.a), columns = SizeOf(t->shape.b);
  return 0 <= a && a < rows && 0 <= b && b < columns ? *At(t, a * columns + b) : 0;
}

INLINE double Apply(const Transform* t, bool ending, int row, int column) {
  const Operator* op = &t->quantity->op;
  if (t->degree == t->shape.a.max + t->shape.b.max)
    return t->pair->overlap * Linked(t, ending, row, column);
  const int3 powers_a = PowersOf(row), powers_b = PowersOf(column);
  double sum = 0;
  for (int i = 0; i < op->num_terms; ++i) {
    const Term term = op->terms[i];
    for (int m = 0; m < NumLinks(term.a); ++m) {
      const Link a = LinkOf(term.a, m, ending, powers_a, t->pair->za);
      for (int n = 0; a.weight != 0 && n < NumLinks(term.b); ++n) {
        const Link b = LinkOf(term.b, n, ending, powers_b, t->pair->zb);
        if (b.weight != 0)
          sum = fma(term.weight * a.weight * b.weight, Linked(t, ending, a.other, b.other), sum);
      }
    }
  }
  return t->pair->overlap * (op->times_exponent_a ? t->pair->za * sum : sum);
}

INLINE void Shift(Scratch* values, int stride, int degree, global const double* shift,
                  bool moments) {
  for (int axis = 0; axis < 3; ++axis) {
    for (int p = 0; p < degree; ++p) {
      for (int q = 0; p + q < degree; ++q) {
        const int3 line = p * Unit((axis + 1) % 3) + q * Unit((axis + 2) % 3);
        const int n = degree - p - q;
        for (int pass = 0; pass < n; ++pass) {
          int i = moments ? n - 1 - pass : n;
          double carried = values[stride * CartesianIndex(line + i * Unit(axis))];
          while (i != (moments ? n : pass)) {
            i += moments ? 1 : -1;
            Scratch* value = &values[stride * CartesianIndex(line + i * Unit(axis))];
            *value = carried = fma(shift[axis], carried, *value);
          }
        }
      }
    }
  }
}

INLINE void Recentre(const Transform* t, bool moments) {
  FOR_MINE(t, a, t->rows) Shift(Element(t, a, 0), t->stride, t->lb, t->pair->from_b, moments);
  SyncThreads();
  FOR_MINE(t, b, t->columns) {
    Shift(Element(t, 0, b), t->stride * t->columns, t->la, t->pair->from_a, moments);
  }
  SyncThreads();
}

// Decontract, Apply and Recentre: turns the task's part of pab into the matrix over monomials of u.
INLINE void Expand(const Transform* t, global const double* pab) {
  const int columns = SizeOf(t->shape.b);
  FOR_MINE(t, ab, t->matrix) {
    global const Primitive *a = &t->tables->primitives[t->pair->a],
                           *b = &t->tables->primitives[t->pair->b];
    const int2 strides = t->pair->swapped ? (int2)(b->atom_nsgf, 1) : (int2)(1, a->atom_nsgf);
    *At(t, ab) = t->pair->weight * Contract(t->tables->weights, a->by_cartesian + ab / columns,
                                            b->by_cartesian + ab % columns,
                                            pab + t->pair->block_offset, strides);
  }
  SyncThreads();
  FOR_MINE(t, ab, t->rows * t->columns) {
    *At(t, t->matrix + ab) = Apply(t, true, ab / t->columns, ab % t->columns);
  }
  SyncThreads();
  Recentre(t, false);
}

// Component w is the sum of the matrix elements that multiply u^powers. In x, y and z each element
// is weighted by its row's power of that coordinate.
INLINE double4 Fold(const Transform* t, int3 powers) {
  const int least = DegreeOf(powers) - t->lb;
  double4 sums = 0;
  for (int x = 0; x <= min(powers.x, t->la); ++x) {
    for (int y = 0; y <= min(powers.y, t->la - x); ++y) {
      for (int z = max(0, least - x - y); z <= min(powers.z, t->la - x - y); ++z) {
        const int3 a = (int3)(x, y, z);
        sums += (double4)(x, y, z, 1) * *Element(t, CartesianIndex(a), CartesianIndex(powers - a));
      }
    }
  }
  return sums;
}

INLINE double Regrid(const Transform* t, bool moments, int index) {
  const int3 powers = PowersOf(index);
  if (t->tables->orthorhombic) {
    global const Lattice* lattice = &t->tables->lattices[t->pair->level];
    return (moments ? t->gridded[index] : *At(t, t->in_u + index)) *
           Power(lattice->dh[0][0], powers.x) * Power(lattice->dh[1][1], powers.y) *
           Power(lattice->dh[2][2], powers.z);
  }
  const int l = DegreeOf(powers), n = NumPlanar(l), first = NumCartesians(l - 1);
  global const double* matrix =
      t->tables->grid_monomials + t->pair->level * t->tables->monomials_per_level;
  for (int below = 0; below < l; ++below) matrix += NumPlanar(below) * NumPlanar(below);
  double sum = 0;
  for (int k = 0; k < n; ++k) {
    sum = moments ? fma(matrix[(index - first) * n + k], t->gridded[first + k], sum)
                  : fma(matrix[k * n + index - first], *At(t, t->in_u + first + k), sum);
  }
  return sum;
}

// Writes element (i, j) of the virial without the terms of the forces, or for i = -1 both forces
// along axis j.
INLINE void Weigh(const Transform* t, int i, int j) {
  double plain = 0, raised = 0, lowered = 0, of_a = 0;
  for (int l = 0, at = t->density; l <= t->degree; ++l) {
    for (int yz = 0; yz <= l; ++yz) {
      for (int z = 0; z <= yz; ++z, at += 4) {
        const int3 powers = (int3)(l - yz, yz - z, z), weighted = powers + Unit(i);
        const double rho = *At(t, at + 3);
        plain = fma(rho, Moment(t, weighted), plain);
        raised = fma(rho, Moment(t, weighted + Unit(j)), raised);
        if (Along(powers, j) == 0) continue;
        const double below = Moment(t, weighted - Unit(j));
        lowered = fma(Along(powers, j) * rho, below, lowered);
        of_a = fma(*At(t, at + j), below, of_a);
      }
    }
  }
  global const Pair* pair = t->pair;
  const double slope = lowered - 2 * (pair->za + pair->zb) * raised;
  if (i >= 0) {
    t->gradient->virial[i][j] = -slope;
    return;
  }
  const double force = 2 * pair->za * fma(pair->from_a[j], plain, raised) - of_a;
  t->gradient->forces[pair->swapped][j] = force;
  t->gradient->forces[1 - pair->swapped][j] = -slope - force;
}

INLINE void Differentiate(const Transform* t) {
  const bool with_virial = t->quantity->gradient_degree > 1;
  FOR_MINE(t, index, NumCartesians(t->degree)) {
    const double4 sums = Fold(t, PowersOf(index));
    const int at = t->density + 4 * index;
    *At(t, at) = sums.x, *At(t, at + 1) = sums.y, *At(t, at + 2) = sums.z, *At(t, at + 3) = sums.w;
  }
  SyncThreads();
  FOR_MINE(t, item, with_virial ? 12 : 3) Weigh(t, item / 3 - 1, item % 3);
  SyncThreads();
  FOR_MINE(t, ij, 9) {
    global Gradient* out = t->gradient;
    const int i = ij / 3, j = ij % 3, a = t->pair->swapped;
    out->virial[i][j] = with_virial ? out->virial[i][j] + t->pair->from_a[i] * out->forces[a][j] +
                                          t->pair->from_b[i] * out->forces[1 - a][j]
                                    : 0;
  }
}

INLINE void ToPolynomials(const Transform* t, global const double* pab) {
  Expand(t, pab);
  FOR_MINE(t, index, t->density - t->in_u) { *At(t, t->in_u + index) = Fold(t, PowersOf(index)).w; }
  SyncThreads();
  FOR_MINE(t, index, t->density - t->in_u) t->gridded[index] = Regrid(t, false, index);
}

INLINE void FromMoments(const Transform* t, global const double* pab, bool with_gradients) {
  FOR_MINE(t, index, t->density - t->in_u) { *At(t, t->in_u + index) = Regrid(t, true, index); }
  SyncThreads();
  if (with_gradients) {
    Expand(t, pab);
    Differentiate(t);
  }
  FOR_MINE(t, ab, t->rows * t->columns) {
    *At(t, t->matrix + ab) = Moment(t, PowersOf(ab / t->columns) + PowersOf(ab % t->columns));
  }
  SyncThreads();
  Recentre(t, true);
  const int columns = SizeOf(t->shape.b);
  FOR_MINE(t, ab, t->matrix) {
    t->cab[ab] =
        Apply(t, false, FirstOf(t->shape.a) + ab / columns, FirstOf(t->shape.b) + ab % columns);
  }
}

// Fills the fields of a Transform that are the same for all tasks of a shape.
INLINE Transform LayOut(const DeviceCall* call, Shape shape) {
  const Operator* op = &call->quantity.op;
  const int gradient_degree = call->quantity.gradient_degree;
  Transform t = {.quantity = &call->quantity, .tables = &call->list->tables, .shape = shape};
  for (int i = 0; i < 3; ++i) {
    t.la = max(t.la, shape.a.max + DegreeOfSide(op->terms[i].a));
    t.lb = max(t.lb, shape.b.max + DegreeOfSide(op->terms[i].b));
  }
  t.degree = shape.a.max + shape.b.max + call->extra_degree - gradient_degree;
  t.rows = NumCartesians(t.la), t.columns = NumCartesians(t.lb);
  t.matrix = SizeOf(shape.a) * SizeOf(shape.b);
  t.in_u = t.matrix + t.rows * t.columns;
  t.density = t.in_u + NumCartesians(t.degree + gradient_degree);
  t.size = t.density + (gradient_degree > 0 ? 4 * NumCartesians(t.degree) : 0);
  return t;
}

typedef enum { kToPolynomials, kToIntegrals, kToGradientsToo } Goal;

INLINE void TransformRuns(const DeviceCall* call, Range runs, IntegrateLayout layout, Goal goal,
                          Scratch* scratch) {
  const ByShape by_shape = call->list->by_shape;
  for (int r = runs.first + BlockX(); r <= runs.last; r += get_num_groups(0)) {
    const TaskRun run = call->list->runs[r];
    Transform t = LayOut(call, by_shape.groups[run.first.group].shape);
    const int at_once = (kSpills ? call->spill_size : kScratchSize) / t.size;
    for (int first = 0; first < run.count; first += at_once) {
      t.stride = min(run.count - first, at_once);
      t.step = kTransformThreads / t.stride;
      t.first = Thread() / t.stride < t.step ? Thread() / t.stride : INT_MAX;
      t.scratch = scratch + Thread() % t.stride;
      const Slot slot = {run.first.group, run.first.rank + first + Thread() % t.stride};
      t.pair = &by_shape.pairs[IndexOf(by_shape, slot)];
      t.gridded = call->gridded + FirstCoefficient(by_shape, slot, call->extra_degree);
      if (goal == kToPolynomials) {
        ToPolynomials(&t, call->pab);
      } else {
        t.cab = call->results + layout.cab + FirstCab(by_shape, slot);
        t.gradient =
            (global Gradient*)(call->results + layout.task_gradients) + IndexOf(by_shape, slot);
        FromMoments(&t, call->pab, goal == kToGradientsToo);
      }
      SyncThreads();
    }
  }
}

#if kSpills
#define SCRATCH Scratch* scratch = call.spill + (long)call.spill_size * BlockX()
#else
#define SCRATCH Scratch scratch[kScratchSize]
#endif

KERNEL(kTransformThreads)
MakePolynomials(PackedDeviceCall packed, Range runs, IntegrateLayout layout) {
  const DeviceCall call = UnpackDeviceCall(packed);
  SCRATCH;
  TransformRuns(&call, runs, layout, kToPolynomials, scratch);
}

KERNEL(kTransformThreads)
MakeIntegrals(PackedDeviceCall packed, Range runs, IntegrateLayout layout) {
  const DeviceCall call = UnpackDeviceCall(packed);
  SCRATCH;
  TransformRuns(&call, runs, layout, kToIntegrals, scratch);
}

KERNEL(kTransformThreads)
MakeGradients(PackedDeviceCall packed, Range runs, IntegrateLayout layout) {
  const DeviceCall call = UnpackDeviceCall(packed);
  SCRATCH;
  TransformRuns(&call, runs, layout, kToGradientsToo, scratch);
}
