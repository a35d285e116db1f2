// The records of ../task.h and ../gpu/workspace.h, as OpenCL C spells them. They are explained
// there, and each field is checked against that definition.

#define ALIGNED(bytes) __attribute__((aligned(bytes)))

typedef struct {
  int m, n, k, unused;
  long a, b, c;
} Task;

typedef struct ALIGNED(16) {
  ulong key;
  uint k, unused;
} Entry;

typedef struct ALIGNED(16) {
  global const double *a, *b;
  int begin, end;
  long unused;
} Term;

// The OpenCL kernels never split a sum over several items, and ignore the fields for that.
typedef struct ALIGNED(16) {
  global const Term* terms;
  global double* c;
  double alpha;
  int num_terms, columns, m, n, first_tile, tiles, partials;
  ushort tile_stride;
  short part, parts;
  uchar batch, executor, tile_m, tile_n, heavy, transposed;
} Item;

typedef struct {
  ulong work[kMaxBatches];
  ALIGNED(128) uint refused;
  int heavy_items, block_items, warp_items, partial_doubles;
  uint tickets;
} Counters;

typedef struct {
  long a, b, c;
} Lengths;

typedef struct {
  int num_tasks, bucket_shift;
  double alpha;
  Lengths lengths;
  global const double *a, *b;
  global double* c;
  global const Task* tasks;
  global int *bucket_sizes, *bucket_starts, *places;
  global Entry* entries;
  global Term* terms;
} DeviceBatch;
PASSED_PACKED(DeviceBatch)

// The side of the largest tile.
#define kTileSide 32
