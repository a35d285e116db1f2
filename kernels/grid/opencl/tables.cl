// The index arithmetic of ../cartesian.h, ../tables.h and ../shape_order.h.

INLINE int NumCartesians(int l) { return (l + 1) * (l + 2) * (l + 3) / 6; }
INLINE int NumPlanar(int l) { return (l + 1) * (l + 2) / 2; }
INLINE int DegreeOf(int3 p) { return p.x + p.y + p.z; }
INLINE int CartesianIndex(int3 p) {
  return NumCartesians(DegreeOf(p) - 1) + NumPlanar(p.y + p.z - 1) + p.z;
}

INLINE int3 PowersOf(int index) {
  int l = 0, jk = 0;
  while (index >= NumPlanar(l)) index -= NumPlanar(l++);
  while (index > jk) index -= ++jk;
  return (int3)(l - jk, jk - index, index);
}

// A step along an axis, or none along axis -1.
INLINE int3 Unit(int axis) { return (int3)(axis == 0, axis == 1, axis == 2); }
INLINE int Along(int3 p, int axis) { return axis == 0 ? p.x : axis == 1 ? p.y : p.z; }

INLINE double Power(double base, int exponent) {
  double result = 1;
  for (int i = 0; i < exponent; ++i) result *= base;
  return result;
}

INLINE int Wrap(int index, int period) {
  const int remainder = index % period;
  return remainder < 0 ? remainder + period : remainder;
}

INLINE int FirstOf(Momenta l) { return NumCartesians(l.min - 1); }
INLINE int SizeOf(Momenta l) { return NumCartesians(l.max) - FirstOf(l); }

INLINE int IndexOf(ByShape by_shape, Slot slot) {
  return by_shape.groups[slot.group].first_task + slot.rank;
}

INLINE long FirstCab(ByShape by_shape, Slot slot) {
  global const Group* group = &by_shape.groups[slot.group];
  return group->first_cab + (long)slot.rank * SizeOf(group->shape.a) * SizeOf(group->shape.b);
}

INLINE long FirstCoefficient(ByShape by_shape, Slot slot, int extra_degree) {
  global const Group* group = &by_shape.groups[slot.group];
  return group->first_coefficient[extra_degree] +
         (long)slot.rank * NumCartesians(group->shape.a.max + group->shape.b.max + extra_degree);
}

// The sum of matrix[i * strides.x + j * strides.y] times weight i of one row and j of another.
INLINE double Contract(global const Weight* weights, int row_a, int row_b,
                       global const double* matrix, int2 strides) {
  const Weight first_a = weights[row_a], first_b = weights[row_b];
  if (first_a.value == 0 || first_b.value == 0) return 0;
  double sum = 0;
  for (Weight a = first_a;; a = weights[a.next]) {
    double line = 0;
    for (Weight b = first_b;; b = weights[b.next]) {
      line = fma(b.value, matrix[a.index * strides.x + b.index * strides.y], line);
      if (b.next == 0) break;
    }
    sum = fma(a.value, line, sum);
    if (a.next == 0) return sum;
  }
}
