// The step from W to the energy, as in ../energy.h. A block owns up to kHolesPerPartial Holes of
// one tuple. Each thread sums some of them in registers, and the first adds those sums from local
// memory. Each element of W is read once. A real number is treated as complex, with a zero
// imaginary part.

#define kEnergyThreads 64

INLINE double2 NumberAt(global const double* data, int index, int width) {
  return width == 2 ? vload2(index, data) : (double2)(data[index], 0);
}

INLINE double2 Times(double2 x, double2 y) {
  return (double2)(x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x);
}

// The (T) and (cT) energies of one tuple, summed over all permutations of `holes`.
INLINE double2 EnergiesOf(const Plane* plane, Tuple tuple, Holes holes, int width) {
  const int no = plane->layout.no, sets = plane->layout.sets;
  const int a = tuple.a, b = tuple.b, c = tuple.c, place = PlaceOf(&plane->box, b, c);
  global const double* t1[3] = {RowOfA(plane, kA, a, sets, 0, 0), RowOfA(plane, kB, b, sets, 0, 0),
                                RowOfA(plane, kC, c, sets, 0, 0)};
  global const double* v[3] = {RowOfB(plane, kB, b, kC, c, sets, 0),
                               RowOfB(plane, kA, a, kC, c, sets, 0),
                               RowOfB(plane, kA, a, kB, b, sets, 0)};
  const int i = holes.i, j = holes.j, k = holes.k;
  const int orders[6][3] = {{i, j, k}, {j, k, i}, {k, i, j}, {i, k, j}, {j, i, k}, {k, j, i}};
  int places[6];
  double2 w[6], z[6];
#pragma unroll
  for (int n = 0; n < 6; ++n) {
    const int p = orders[n][0], q = orders[n][1], r = orders[n][2];
    places[n] = p + no * (q + no * r);
    w[n] = NumberAt(W(plane, 0, place), places[n], width);
    z[n] = w[n] + Times(NumberAt(t1[kA], p, width), NumberAt(v[kA], q + no * r, width)) +
           Times(NumberAt(t1[kB], q, width), NumberAt(v[kB], p + no * r, width)) +
           Times(NumberAt(t1[kC], r, width), NumberAt(v[kC], p + no * q, width));
  }
  const double2 even = z[0] + z[1] + z[2], odd = z[3] + z[4] + z[5];
  double2 sums = 0;
#pragma unroll
  for (int n = 0; n < 6; ++n) {
    const double2 r = 3 * z[n] + (n < 3 ? even - 2 * odd : odd - 2 * even);
    sums.x += dot(w[n], r);
    if (sets == 2) sums.y += dot(NumberAt(W(plane, 1, place), places[n], width), r);
  }
  const double ea = t1[kA][no * width] + t1[kB][no * width] + t1[kC][no * width];
  const double weight = (i == j || j == k ? 0.5 : 1) * (a == b || b == c ? 1 : 2);
  return weight / (plane->ei[i] + plane->ei[j] + plane->ei[k] - ea) * sums;
}

KERNEL(kEnergyThreads) SumEnergies(PackedPlane packed) {
  const Plane plane = UnpackPlane(packed);
  local double2 sums[kEnergyThreads];
  const int partial = BlockX() % plane.partials_per_tuple;
  const Tuple tuple = {plane.a, plane.box.spans[kB].begin + BlockY(),
                       plane.box.spans[kC].begin + BlockX() / plane.partials_per_tuple};
  const Span run = RunOfC(&plane.box, tuple.a, tuple.b);
  const int first = partial * kHolesPerPartial;
  const int end = run.begin <= tuple.c && tuple.c < run.end
                      ? min(plane.num_holes, first + kHolesPerPartial)
                      : first;
  double2 sum = 0;
  for (int i = first + Thread(); i < end; i += kEnergyThreads) {
    sum += plane.layout.width == 2 ? EnergiesOf(&plane, tuple, plane.holes[i], 2)
                                   : EnergiesOf(&plane, tuple, plane.holes[i], 1);
  }
  sums[Thread()] = sum;
  SyncThreads();
  if (Thread() > 0) return;
  for (int other = 1; other < kEnergyThreads; ++other) sum += sums[other];
  const long index =
      (long)PlaceOf(&plane.box, tuple.b, tuple.c) * plane.partials_per_tuple + partial;
  plane.partials[index * plane.layout.sets] = sum.x;
  if (plane.layout.sets == 2) plane.partials[2 * index + 1] = sum.y;
}
