// The records of ../gpu/resident_list.h, batch.h and planning.h with all that they hold, as OpenCL
// C spells them. They are explained where C++ defines them, and each field is checked against that.

#define ALIGNED __attribute__((aligned(16)))

typedef struct {
  int first, last;
} Range;

typedef struct {
  int level, iatom, jatom, iset, jset, ipgf, jpgf, border_mask, block;
  double radius, rab[3];
} Task;

typedef struct {
  int npts_global[3], npts_local[3], shift_local[3], border_width[3];
  double dh[3][3], dh_inv[3][3], metric[3][3], steps_per_bohr[3];
  double finest_step, finest_steps_per_bohr, least_radius;
  long first_point;
} Lattice;

typedef struct {
  int min, max;
} Momenta;

typedef struct {
  Momenta a, b;
} Shape;

typedef struct ALIGNED {
  double value;
  int index, next;
} Weight;

typedef struct {
  double zet;
  Momenta momenta;
  int first_sgf, nsgf, atom_nsgf, by_cartesian, by_function;
} Primitive;

typedef struct {
  long offset;
  int atoms[2], nsgf[2], first_task, num_tasks;
} Block;

typedef struct {
  long begin, end;
} Stretch;

typedef struct {
  uchar orthorhombic;
  int monomials_per_level;
  Stretch core_offsets;
  global const Lattice* lattices;
  global const double* atom_positions;
  global const int *first_set, *first_primitive;
  global const Primitive* primitives;
  global const Weight* weights;
  global const Block* blocks;
  global const int *first_atom_block, *atom_blocks, *first_stencil;
  global const short* stencils;
  global const double* grid_monomials;
} Tables;

typedef struct {
  double from_a[3], from_b[3], za, zb, overlap;
  long block_offset;
  int a, b;
  uchar level, weight, swapped;
} Pair;

typedef struct {
  Shape shape;
  int first_task;
  long first_cab, first_coefficient[kMaxExtraDegree + 1];
} Group;

typedef struct {
  int group, rank;
} Slot;

typedef struct {
  Slot first;
  int count;
} TaskRun;

typedef struct {
  global const Group* groups;
  global const Pair* pairs;
} ByShape;

typedef struct ALIGNED {
  long first_cab;
  int task;
  short strides[2];
  int by_function[2];
  short first_sgf[2], nsgf[2];
} Summand;

typedef struct {
  int stencil, pitch;
  double squared_radius, centre[3];
} Outline;

typedef struct {
  Outline outline;
  double zetp;
  int corner[3];
  Range box[3];
  uchar level, border_mask, degree;
} Footprint;

typedef struct ALIGNED {
  Footprint footprint;
  Slot slot;
  double damping[3];
} PlacedTask;

typedef struct {
  int level, origin[3], first_copy, num_copies;
} Tile;

typedef struct {
  int tile, copy, first_visit, num_visits;
} VisitRun;

typedef struct {
  int block, first_element;
} Piece;

typedef struct {
  Tables tables;
  ByShape by_shape;
  global const TaskRun* runs;
  global const Piece* pieces;
  global const Summand* summands;
  global const PlacedTask* placed;
  global const ulong* visits;
  global const Tile* tiles;
  global const VisitRun* visit_runs;
} ListArrays;

typedef struct {
  uchar derivatives[3];
  char factor_axis;
} Side;

typedef struct {
  float weight;
  Side a, b;
} Term;

typedef struct {
  Term terms[3];
  char num_terms;
  uchar times_exponent_a;
} Operator;

typedef struct {
  Operator op;
  uchar gradient_degree;
} Quantity;

typedef struct {
  global const ListArrays* list;
  global uint* heartbeat;
  global double *pab, *grids, *copies, *gridded, *results, *spill;
  int spill_size;
  Quantity quantity;
  char extra_degree;
} DeviceCall;
PASSED_PACKED(DeviceCall)

typedef struct {
  long virial, hab, cab, task_gradients, block_gradients, atom_virials, size;
} IntegrateLayout;

typedef struct {
  double forces[2][3], virial[3][3];
} Gradient;

typedef struct {
  Tables tables;
  ByShape by_shape;
  global const Task* tasks;
  global const int* group_of_id;
  global Slot* slots;
  global Pair* pairs;
  global Summand* summands;
  global PlacedTask* placed;
  global ulong* first_visits;
  global const int* first_tile;
  int num_tasks;
} PlanArrays;
PASSED_PACKED(PlanArrays)

// A Visit is kept as one ulong.
INLINE ulong PackVisit(int task, int3 offsets) {
  return upsample((uint)(offsets.x & 1023) | (offsets.y & 1023) << 10 | offsets.z << 20,
                  (uint)task);
}
INLINE int TaskOfVisit(ulong visit) { return visit % (1 << 25); }
INLINE int OffsetOfVisit(ulong visit, int axis) { return (long)(visit << (22 - 10 * axis)) >> 54; }
