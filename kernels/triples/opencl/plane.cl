// Finds the tuples of a Plane, and their rows in the tensors, as ../tuples.h and ../layout.h do.

INLINE int SizeOf(Span span) { return max(0, span.end - span.begin); }

INLINE Span RunOfC(const Box* box, int a, int b) {
  const Tuple first = box->first, end = box->end;
  if (b < a || (a == first.a && b < first.b) || (a == end.a && b > end.b)) return (Span){0, 0};
  Span run = {max(box->spans[kC].begin, a == b ? b + 1 : b), box->spans[kC].end};
  if (a == first.a && b == first.b) run.begin = max(run.begin, first.c);
  if (a == end.a && b == end.b) run.end = min(run.end, end.c);
  return run;
}

INLINE Span RunOfB(const Box* box, int a, int c) {
  const Tuple first = box->first, end = box->end;
  if (c <= a) return (Span){0, 0};
  Span run = {max(box->spans[kB].begin, a), min(box->spans[kB].end, c + 1)};
  if (a == first.a) run.begin = max(run.begin, c < first.c ? first.b + 1 : first.b);
  if (a == end.a) run.end = min(run.end, c < end.c ? end.b + 1 : end.b);
  return run;
}

INLINE int PlaceOf(const Box* box, int b, int c) {
  return (b - box->spans[kB].begin) * SizeOf(box->spans[kC]) + c - box->spans[kC].begin;
}

INLINE global double* W(const Plane* plane, int set, int place) {
  const long no = plane->layout.no;
  const int places = SizeOf(plane->box.spans[kB]) * SizeOf(plane->box.spans[kC]);
  return plane->w + (set * places + place) * no * no * no * plane->layout.width;
}

// A row of A_x. Row (0, 0) of the set after the last is where T1 starts, and Fph and ea follow.
INLINE global const double* RowOfA(const Plane* plane, int role, int x, int set, int p, int q) {
  const Panel panel = plane->panels.of[role][role];
  const int no = plane->layout.no;
  return panel.data + (x - panel.y) * panel.y_stride - panel.z * panel.z_stride +
         ((set * no + q) * no + p) * plane->layout.row;
}

// A row of B_yz. Row 0 of the set after the last is where Vpphh starts.
INLINE global const double* RowOfB(const Plane* plane, int first, int y, int second, int z, int set,
                                   int r) {
  const Panel panel = plane->panels.of[first][second];
  return panel.data + (y - panel.y) * panel.y_stride + (z - panel.z) * panel.z_stride +
         (set * plane->layout.no + r) * plane->layout.row;
}
