/* The rankmux client library. It needs only glibc, starts no thread and loads no GPU driver.
 *
 * Indices are zero-based, lengths are in bohr and arrays are in C order. docs/grid.md, multiply.md,
 * sparse.md and triples-api.md define what is computed. Every function may be called from many
 * threads at once, also on one client.
 *
 * A descriptor, whose name ends in _desc, starts with its own sizeof. Later releases add fields at
 * its end, for which zero means "as before". So zero it whole, as an initialiser does.
 *
 * If the daemon is restarted, calls wait for that and are then repeated. Buffers, task lists and
 * packs stay valid. Other arrays and tensors lose their data. */

#ifndef RANKMUX_RANKMUX_H_
#define RANKMUX_RANKMUX_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The values are those of gRPC's status codes. */
typedef enum rankmux_status {
  RANKMUX_OK = 0,
  RANKMUX_CANCELLED = 1,           /* By rankmux_cancel. */
  RANKMUX_INVALID_ARGUMENT = 3,    /* Nothing was computed or written. */
  RANKMUX_STALE_HANDLE = 5,        /* Freed, or from another client. */
  RANKMUX_RESOURCE_EXHAUSTED = 8,  /* Out of memory, or past a limit of the session. */
  RANKMUX_FAILED_PRECONDITION = 9, /* Library and daemon do not fit together. */
  RANKMUX_ABORTED = 10,       /* The back end failed in this call, whose outputs are undefined. */
  RANKMUX_UNIMPLEMENTED = 12, /* The back end lacks this kind of work. */
  RANKMUX_INTERNAL = 13,      /* The device has failed, and no restart has helped. */
  RANKMUX_UNAVAILABLE = 14,   /* There is no daemon. Later calls look for one again. */
  RANKMUX_DATA_LOST = 15      /* A restart has cost this array or these tensors. Free them. */
} rankmux_status;

/* The library's release, such as "1.0.0". */
const char* rankmux_version(void);

/* Why this thread's last failed call failed. Valid until its next one does. */
const char* rankmux_last_error(void);

/* Sessions ------------------------------------------------------------------------------------ */

typedef struct rankmux_client rankmux_client;

/* Connects to a daemon of the job that `directory` belongs to. Null stands for RANKMUX_DIR, or else
 * for this user's job. Under `rankmux run` it is the visible GPU that has the fewest clients. */
rankmux_status rankmux_connect(const char* directory, rankmux_client** client);

/* The same for the one of these devices that has the fewest clients. `devices` has ids from
 * `rankmuxd --list-devices`, with commas between them. */
rankmux_status rankmux_connect_devices(const char* directory, const char* devices,
                                       rankmux_client** client);

/* Frees the client with its buffers and handles. All its requests must have been waited for. */
void rankmux_disconnect(rankmux_client* client);

/* The daemon's back end, such as "cuda", and its device. Valid as long as the client. */
const char* rankmux_backend(const rankmux_client* client);
const char* rankmux_device(const rankmux_client* client);

/* Nonzero if the daemon's back end has a kind of work. Those of this header are "grid", "multiply",
 * "sparse" and "triples". */
int rankmux_has_kind(const rankmux_client* client, const char* kind);

/* Tells which ranks of a node have the same daemon. */
int rankmux_daemon_pid(const rankmux_client* client);

/* An empty round trip. */
rankmux_status rankmux_ping(rankmux_client* client);

/* Memory -------------------------------------------------------------------------------------- */

/* Allocates uninitialised memory, aligned to 64 bytes, that the daemon reaches without a copy. All
 * calls take ordinary memory too, and copy it. Zero bytes give a null pointer. */
rankmux_status rankmux_alloc(rankmux_client* client, size_t bytes, void** data);

/* Accepts null. The client keeps the memory for later allocations. */
rankmux_status rankmux_free(rankmux_client* client, void* data);

typedef struct rankmux_input {
  const double* data;
  size_t length; /* In doubles. */
} rankmux_input;

/* Overwritten over its whole length: what the task list does not reach becomes zero. */
typedef struct rankmux_output {
  double* data;
  size_t length;
} rankmux_output;

/* Task lists ---------------------------------------------------------------------------------- */

/* The product of a primitive on iatom, at A, and one on jatom, at A + rab. */
typedef struct rankmux_task {
  int32_t level;
  int32_t iatom, jatom;
  int32_t iset, jset;
  int32_t ipgf, jpgf;
  int32_t border_mask;
  int32_t block;
  int32_t unused;
  double radius;
  double rab[3];
} rankmux_task;

/* One grid. The rows of dh are its steps, and x runs fastest in memory. */
typedef struct rankmux_level {
  int32_t npts_global[3];
  int32_t npts_local[3];
  int32_t shift_local[3];
  int32_t border_width[3];
  double dh[3][3];
  double dh_inv[3][3];
} rankmux_level;

/* Functions that share their exponents: rows first_sgf onwards of sphi, nsgf of them. */
typedef struct rankmux_set {
  int32_t lmin, lmax;
  int32_t npgf;
  int32_t nsgf;
  int32_t first_sgf;
} rankmux_set;

/* The basis of one kind of atom. */
typedef struct rankmux_basis {
  int32_t nset, nsgf, maxco, maxpgf;
  const rankmux_set* sets; /* [nset] */
  const double* sphi;      /* [nsgf][maxco] */
  const double* zet;       /* [nset][maxpgf] */
} rankmux_basis;

typedef struct rankmux_task_list_desc {
  size_t size;
  int orthorhombic;
  size_t nlevels, nkinds, natoms, nblocks, ntasks;
  const rankmux_level* levels;
  const rankmux_basis* kinds;
  const double* atom_positions; /* [natoms][3] */
  const int32_t* atom_kinds;
  const int64_t* block_offsets; /* Into pab and hab, in doubles. */
  const rankmux_task* tasks;
} rankmux_task_list_desc;

typedef uint64_t rankmux_task_list;

/* Checks the list and makes it resident on the device. Its arrays may be freed on return. */
rankmux_status rankmux_task_list_create(rankmux_client* client, const rankmux_task_list_desc* desc,
                                        rankmux_task_list* list);

/* Accepts zero. Requests in flight still complete. */
rankmux_status rankmux_task_list_free(rankmux_client* client, rankmux_task_list list);

/* Collocate and integrate --------------------------------------------------------------------- */

/* Two of CP2K's 35 funcs, all of which are accepted. */
enum { RANKMUX_FUNC_DENSITY = 100, RANKMUX_FUNC_TAU = 200 };

typedef struct rankmux_collocate_desc {
  size_t size;
  rankmux_task_list list;
  int func;
  rankmux_input pab;
  size_t nlevels;
  const rankmux_output* grids;
} rankmux_collocate_desc;

typedef struct rankmux_integrate_desc {
  size_t size;
  rankmux_task_list list;
  int compute_tau;
  size_t nlevels;
  const rankmux_input* grids;
  rankmux_output hab;
  rankmux_input pab;     /* Read only for forces and virial. */
  rankmux_output forces; /* [natoms][3], or null. As in CP2K, the gradient of the energy. */
  rankmux_output virial; /* [3][3], or null. */
} rankmux_integrate_desc;

rankmux_status rankmux_collocate(rankmux_client* client, const rankmux_collocate_desc* desc);
rankmux_status rankmux_integrate(rankmux_client* client, const rankmux_integrate_desc* desc);

/* Block products ------------------------------------------------------------------------------ */

/* Doubles that stay on the device: a pack of A or B blocks, or an accumulator for C blocks. Lengths
 * and offsets count doubles. An array sees its calls in the order that they were made, so a read
 * includes all batches before it, even those not yet waited for. */
typedef uint64_t rankmux_array;

/* New elements are zero. An array that is long enough stays as it is. */
rankmux_status rankmux_array_create(rankmux_client* client, size_t length, rankmux_array* array);
rankmux_status rankmux_array_grow(rankmux_client* client, rankmux_array array, size_t length);

/* Makes an array of these values. They must stay as they are until it is freed or changed, because
 * a restarted daemon is given them again. */
rankmux_status rankmux_pack_create(rankmux_client* client, const double* values, size_t count,
                                   rankmux_array* array);

rankmux_status rankmux_array_write(rankmux_client* client, rankmux_array array, size_t offset,
                                   const double* values, size_t count);
rankmux_status rankmux_array_read(rankmux_client* client, rankmux_array array, size_t offset,
                                  double* values, size_t count);

/* Accepts zero. Requests in flight still complete. */
rankmux_status rankmux_array_free(rankmux_client* client, rankmux_array array);

/* C += alpha * A * B^T, where A is m x k, B is n x k and C is m x n, all column by column. */
typedef struct rankmux_multiply_task {
  int32_t m, n, k;
  int32_t unused;
  int64_t offset_a, offset_b, offset_c;
} rankmux_multiply_task;

enum { RANKMUX_MAX_MULTIPLY_TASKS = 65536 };

/* Any number of tasks may add to one C block, but C blocks may not overlap in part. */
typedef struct rankmux_multiply_desc {
  size_t size;
  double alpha;
  rankmux_array a, b, c; /* c is neither a nor b. */
  size_t ntasks;
  const rankmux_multiply_task* tasks;
} rankmux_multiply_desc;

/* A batch with a bad task is refused whole. */
rankmux_status rankmux_multiply(rankmux_client* client, const rankmux_multiply_desc* desc);

/* Sparse products ----------------------------------------------------------------------------- */

/* A block's place in its matrix. */
typedef struct rankmux_block {
  int32_t row, column;
} rankmux_block;

/* A matrix with a symmetry stores only the blocks with row <= column. */
enum { RANKMUX_GENERAL, RANKMUX_SYMMETRIC, RANKMUX_ANTISYMMETRIC };

typedef struct rankmux_sparse_matrix {
  size_t nblocks;
  const rankmux_block* blocks; /* In any order. */
  size_t nvalues;
  const double* values; /* End to end, and each block column by column. */
  int symmetry;
  int transposed; /* Whether the product takes its transpose. Not for C. */
} rankmux_sparse_matrix;

/* One of a product's three dimensions. */
typedef struct rankmux_sparse_axis {
  size_t nblocks;
  const int32_t* sizes;
  int64_t begin, end; /* The product takes only the elements [begin, end). Zeros take all. */
} rankmux_sparse_axis;

/* Whose filtering to reproduce. The last is that of DBM up to CP2K 2024.1. */
enum { RANKMUX_RULES_DBCSR, RANKMUX_RULES_DBM, RANKMUX_RULES_EARLY_DBM };

/* alpha * op(A) * op(B) + beta * C, where op(A) is rows x inner and op(B) is inner x columns. */
typedef struct rankmux_sparse_desc {
  size_t size;
  rankmux_sparse_axis rows, inner, columns;
  rankmux_sparse_matrix a, b, c;
  double alpha, beta;
  double filter_eps;   /* Zero for no filter. */
  int retain_sparsity; /* The result gets no block that C lacks. */
  int rules;
} rankmux_sparse_desc;

/* The blocks are sorted by row and then by column. Free both arrays with rankmux_free. */
typedef struct rankmux_sparse_result {
  size_t nblocks;
  rankmux_block* blocks;
  size_t nvalues;
  double* values;
  uint64_t flops; /* Of the block products that were not skipped. */
} rankmux_sparse_result;

/* Leaves C as it is. After a failure the result is empty. */
rankmux_status rankmux_sparse_multiply(rankmux_client* client, const rankmux_sparse_desc* desc,
                                       rankmux_sparse_result* result);

/* Triples ------------------------------------------------------------------------------------- */

/* As in atrip's files: the first index is fastest, p is a virtual orbital and h an occupied one. */
typedef enum rankmux_tensor {
  RANKMUX_EI, /* The orbital energies, which are always real. */
  RANKMUX_EA,
  RANKMUX_TPH,
  RANKMUX_TPPHH,
  RANKMUX_VPPHH,
  RANKMUX_VHHHP,
  RANKMUX_VPPPH,
  RANKMUX_JHHHP, /* These two only for (cT). */
  RANKMUX_JPPPH,
  RANKMUX_NUM_TENSORS,               /* Of atrip's, which are those above. */
  RANKMUX_FPH = RANKMUX_NUM_TENSORS, /* The Fock matrix. It may be left out. */
  RANKMUX_LPP,                       /* With naux, these two replace VPPHH and VPPPH. */
  RANKMUX_LPH
} rankmux_tensor;

/* A block of an open shell's tensor. The first and third index belong to the first electron. */
typedef enum rankmux_spins {
  RANKMUX_ALPHA, /* For all indices. A closed shell has only this block. */
  RANKMUX_BETA,
  RANKMUX_ALPHA_BETA, /* For the tensors of four indices. */
  RANKMUX_BETA_ALPHA  /* Only for VHHHP and VPPPH. */
} rankmux_spins;

typedef struct rankmux_tensors_desc {
  size_t size;
  int32_t no, nv;
  int is_complex;
  int with_ct;
  uint32_t row_major;    /* Bit t is set if tensor t has its last index fastest instead. */
  uint64_t device_bytes; /* The most that they may take of a GPU; zero for what it has free. */
  int is_open_shell;     /* Then no and nv are those of alpha, and any of the four may be zero. */
  int32_t no_beta, nv_beta;
  int32_t naux; /* The functions of density fitting, or zero. */
} rankmux_tensors_desc;

/* The tensors of one job, in the daemon. Create them, write each, and seal them. */
typedef uint64_t rankmux_tensors;

/* Fails at once if they cannot fit the host's memory. */
rankmux_status rankmux_tensors_create(rankmux_client* client, const rankmux_tensors_desc* desc,
                                      rankmux_tensors* tensors);

/* Copies a tensor, or a piece that leaves no gap after those before it. Offsets and counts are in
 * doubles, of which a complex element has two. A long write that fails may be done in part. */
rankmux_status rankmux_tensors_write(rankmux_client* client, rankmux_tensors tensors,
                                     rankmux_tensor which, size_t offset, const double* values,
                                     size_t count);

/* The same for a block of an open shell. */
rankmux_status rankmux_tensors_write_block(rankmux_client* client, rankmux_tensors tensors,
                                           rankmux_tensor which, rankmux_spins spins, size_t offset,
                                           const double* values, size_t count);

/* Checks that all are whole, and hands them to the device. They cannot be written afterwards. */
rankmux_status rankmux_tensors_seal(rankmux_client* client, rankmux_tensors tensors);

/* With a grant, other clients of the daemon can open sealed tensors. These last until all who have
 * them free them. */
rankmux_status rankmux_tensors_grant(rankmux_client* client, rankmux_tensors tensors,
                                     uint64_t* grant);
rankmux_status rankmux_tensors_open(rankmux_client* client, uint64_t grant,
                                    rankmux_tensors* tensors);

/* Accepts zero. Requests in flight still complete. */
rankmux_status rankmux_tensors_free(rankmux_client* client, rankmux_tensors tensors);

typedef struct rankmux_triples_result {
  double energy, energy_ct;
  uint64_t first_tuple, tuples;
  uint64_t total_tuples; /* The sums are partial unless they cover so many. */
  int streamed;          /* The tensors did not fit the device. */
} rankmux_triples_result;

/* One of some consecutive parts of a range of tuples, which have equal work. Zeros ask for the
 * whole job. */
typedef struct rankmux_triples_desc {
  size_t size;
  rankmux_tensors tensors;
  uint64_t part, parts;
  uint64_t first_tuple, max_tuples;
  rankmux_triples_result* result; /* Output. */
} rankmux_triples_desc;

rankmux_status rankmux_triples(rankmux_client* client, const rankmux_triples_desc* desc);

/* Asynchronous calls -------------------------------------------------------------------------- */

/* They may complete in any order. The descriptor is read at once, but the data that it points to
 * must be left alone until rankmux_wait has returned. With 64 requests of a client unanswered, the
 * next one blocks until one is. */
typedef struct rankmux_request rankmux_request;

rankmux_status rankmux_collocate_async(rankmux_client* client, const rankmux_collocate_desc* desc,
                                       rankmux_request** request);
rankmux_status rankmux_integrate_async(rankmux_client* client, const rankmux_integrate_desc* desc,
                                       rankmux_request** request);
rankmux_status rankmux_multiply_async(rankmux_client* client, const rankmux_multiply_desc* desc,
                                      rankmux_request** request);
rankmux_status rankmux_triples_async(rankmux_client* client, const rankmux_triples_desc* desc,
                                     rankmux_request** request);

/* The fraction of a triples request that is done. Other requests count as done. */
rankmux_status rankmux_progress(rankmux_request* request, double* fraction);

/* Cancels a triples request. Unless it ends first, waiting for it then gives RANKMUX_CANCELLED and
 * no result. */
rankmux_status rankmux_cancel(rankmux_request* request);

/* Nonzero if the daemon has answered, or has gone. Never blocks. */
int rankmux_ready(rankmux_request* request);

/* Completes the outputs, frees the request and returns its result. Call it once for each. */
rankmux_status rankmux_wait(rankmux_request* request);

#ifdef __cplusplus
}
#endif

#endif  // RANKMUX_RANKMUX_H_
