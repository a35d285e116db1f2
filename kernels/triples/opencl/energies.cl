// The step from W to the energy, as in ../energy.h. A block owns a partial, and takes kHolesAtOnce
// Holes of one tuple after another. Each thread sums some of them in registers, and the first adds
// those sums from local memory. Each element of W is read once. A real number is treated as
// complex, with a zero imaginary part.

#define kEnergyThreads 64

INLINE double2 NumberAt(global const double* data, int index, int width) {
  return width == 2 ? vload2(index, data) : (double2)(data[index], 0);
}

INLINE double2 Times(double2 x, double2 y) {
  return (double2)(x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x);
}

// T1[x, p] Vpphh[y, z, l, r] + Fph[x, p] T2[y, z, l, r].
INLINE double2 Singles(const Plane* plane, global const double* t1, int p,
                       global const double* pair, int l, int r, int width) {
  const Sizes at = plane->layout;
  const double2 term = Times(NumberAt(t1, p, width),
                             NumberAt(pair + at.row * at.sets * at.no, l + at.no * r, width));
  if (!at.has_fock) return term;
  return term +
         Times(NumberAt(t1, at.no + p, width), NumberAt(pair + at.row * r, at.nv + l, width));
}

// The (T) and (cT) energies of one tuple, summed over all permutations of `holes`.
INLINE double2 EnergiesOf(const Plane* plane, Tuple tuple, Holes holes, int width) {
  const int no = plane->layout.no, sets = plane->layout.sets;
  const int a = tuple.a, b = tuple.b, c = tuple.c, place = PlaceOf(&plane->box, b, c);
  global const double* t1[3] = {RowOfA(plane, kA, a, sets, 0, 0), RowOfA(plane, kB, b, sets, 0, 0),
                                RowOfA(plane, kC, c, sets, 0, 0)};
  global const double* pairs[3] = {RowOfB(plane, kB, b, kC, c, 0, 0),
                                   RowOfB(plane, kA, a, kC, c, 0, 0),
                                   RowOfB(plane, kA, a, kB, b, 0, 0)};
  const int i = holes.i, j = holes.j, k = holes.k;
  const int orders[6][3] = {{i, j, k}, {j, k, i}, {k, i, j}, {i, k, j}, {j, i, k}, {k, j, i}};
  int places[6];
  double2 w[6], z[6];
#pragma unroll
  for (int n = 0; n < 6; ++n) {
    const int p = orders[n][0], q = orders[n][1], r = orders[n][2];
    places[n] = p + no * (q + no * r);
    w[n] = NumberAt(W(plane, 0, place), places[n], width);
    z[n] = w[n] + Singles(plane, t1[kA], p, pairs[kA], q, r, width) +
           Singles(plane, t1[kB], q, pairs[kB], p, r, width) +
           Singles(plane, t1[kC], r, pairs[kC], p, q, width);
  }
  const double2 even = z[0] + z[1] + z[2], odd = z[3] + z[4] + z[5];
  double2 sums = 0;
#pragma unroll
  for (int n = 0; n < 6; ++n) {
    const double2 r = 3 * z[n] + (n < 3 ? even - 2 * odd : odd - 2 * even);
    sums.x += dot(w[n], r);
    if (sets == 2) sums.y += dot(NumberAt(W(plane, 1, place), places[n], width), r);
  }
  const double ea = t1[kA][2 * no * width] + t1[kB][2 * no * width] + t1[kC][2 * no * width];
  const double weight = (i == j || j == k ? 0.5 : 1) * (a == b || b == c ? 1 : 2);
  return weight / (plane->ei[i] + plane->ei[j] + plane->ei[k] - ea) * sums;
}

KERNEL(kEnergyThreads) SumEnergies(PackedPlane packed) {
  const Plane plane = UnpackPlane(packed);
  local double2 sums[kEnergyThreads];
  const Span bs = plane.box.spans[kB], cs = plane.box.spans[kC];
  const int turns = DivideRoundingUp(plane.num_holes, kHolesAtOnce);
  double2 sum = 0;
  for (int item = BlockX(); item < SizeOf(bs) * SizeOf(cs) * turns; item += plane.num_partials) {
    const int place = item / turns, first = item % turns * kHolesAtOnce;
    const Tuple tuple = {plane.a, bs.begin + place / SizeOf(cs), cs.begin + place % SizeOf(cs)};
    const Span run = RunOfC(&plane.box, tuple.a, tuple.b);
    if (tuple.c < run.begin || tuple.c >= run.end) continue;
    const int end = min(plane.num_holes, first + kHolesAtOnce);
    for (int i = first + Thread(); i < end; i += kEnergyThreads) {
      sum += plane.layout.width == 2 ? EnergiesOf(&plane, tuple, plane.holes[i], 2)
                                     : EnergiesOf(&plane, tuple, plane.holes[i], 1);
    }
  }
  sums[Thread()] = sum;
  SyncThreads();
  if (Thread() > 0) return;
  for (int other = 1; other < kEnergyThreads; ++other) sum += sums[other];
  plane.partials[(long)BlockX() * plane.layout.sets] += sum.x;
  if (plane.layout.sets == 2) plane.partials[2L * BlockX() + 1] += sum.y;
}
