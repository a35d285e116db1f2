// The Plane of launches.cc and what it holds, as OpenCL C spells them. They are explained where
// C++ defines them, and each field is checked against that.

enum { kA, kB, kC };

typedef struct {
  int no, width, sets, has_fock;
  long row;
  int nv;
} Sizes;

typedef struct {
  int a, b, c;
} Tuple;

typedef struct {
  int begin, end;
} Span;

typedef struct {
  uchar spins;
  int spin_of_a, spin_of_bc;
} SpinCase;

typedef struct {
  Span spans[3];
  Tuple first, end;
  SpinCase spin_case;
  ulong number, tuples;
} Box;

typedef struct {
  global const double* data;
  long y_stride, z_stride;
  int y, z;
} Panel;

typedef struct {
  Panel of[3][3];
} Panels;

typedef struct __attribute__((aligned(8))) {
  short i, j, k;
} Holes;

typedef struct {
  Sizes layout;
  Box box;
  int a;
  Panels panels;
  global double* w;
  global const double* ei;
  global const Holes* holes;
  int num_holes, num_partials;
  global double* partials;
} Plane;
PASSED_PACKED(Plane)
