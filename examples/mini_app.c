/* MPI ranks divide grid work, block products and triples, and have it all in flight at once.
 *
 *   mpicc mini_app.c $(pkg-config --cflags --libs rankmux) -lm
 *   rankmux run -- mpirun -n 4 ./a.out */

#include <math.h>
#include <mpi.h>
#include <rankmux/rankmux.h>
#include <stdio.h>

enum { kAtoms = 4, kEdge = 64, kPoints = kEdge * kEdge * kEdge, kBlocks = 4, kNo = 2, kNv = 3 };
static const double kStep = 0.25;

static rankmux_client* client;
static int rank, ranks;

static void Check(rankmux_status status) {
  if (status == RANKMUX_OK) return;
  fprintf(stderr, "mini_app: %s\n", rankmux_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/* A row of atoms with one s function each. This rank takes the squares of some of them. */
static rankmux_task_list MakeTaskList(void) {
  const rankmux_level level = {.npts_global = {kEdge, kEdge, kEdge},
                               .npts_local = {kEdge, kEdge, kEdge},
                               .dh = {{kStep, 0, 0}, {0, kStep, 0}, {0, 0, kStep}},
                               .dh_inv = {{1 / kStep, 0, 0}, {0, 1 / kStep, 0}, {0, 0, 1 / kStep}}};
  const rankmux_set s_function = {.npgf = 1, .nsgf = 1};
  const double coefficient = 1, exponent = 0.5;
  const rankmux_basis basis = {1, 1, 1, 1, &s_function, &coefficient, &exponent};

  const double positions[kAtoms][3] = {{5, 8, 8}, {7, 8, 8}, {9, 8, 8}, {11, 8, 8}};
  const int32_t kinds[kAtoms] = {0};
  const int64_t offsets[kAtoms] = {0, 1, 2, 3};
  rankmux_task tasks[kAtoms];
  size_t ntasks = 0;
  for (int i = rank; i < kAtoms; i += ranks) {
    tasks[ntasks++] = (rankmux_task){.iatom = i, .jatom = i, .block = i, .radius = 6};
  }
  const rankmux_task_list_desc desc = {.size = sizeof desc,
                                       .orthorhombic = 1,
                                       .nlevels = 1,
                                       .nkinds = 1,
                                       .natoms = kAtoms,
                                       .nblocks = kAtoms,
                                       .ntasks = ntasks,
                                       .levels = &level,
                                       .kinds = &basis,
                                       .atom_positions = positions[0],
                                       .atom_kinds = kinds,
                                       .block_offsets = offsets,
                                       .tasks = tasks};
  rankmux_task_list list = 0;
  Check(rankmux_task_list_create(client, &desc, &list));
  return list;
}

/* Adds this rank's products of 2 x 2 blocks to c. A and B are both 1, 2, 3 and so on. */
static rankmux_request* StartProducts(rankmux_array c) {
  static double values[4 * kBlocks];
  static rankmux_multiply_task tasks[kBlocks];
  for (int i = 0; i < 4 * kBlocks; ++i) values[i] = i + 1;
  rankmux_multiply_desc desc = {.size = sizeof desc, .alpha = 1, .c = c, .tasks = tasks};
  Check(rankmux_pack_create(client, values, sizeof values / sizeof *values, &desc.a));
  desc.b = desc.a;
  for (int i = rank; i < kBlocks; i += ranks) {
    tasks[desc.ntasks++] = (rankmux_multiply_task){2, 2, 2, .offset_a = 4 * i, .offset_b = 4 * i};
  }
  rankmux_request* request = NULL;
  Check(rankmux_multiply_async(client, &desc, &request));
  return request;
}

/* Each rank has its own tensors here. triples_mpi.c shows how to share them. */
static rankmux_request* StartTriples(rankmux_triples_result* result) {
  enum { kPairs = kNv * kNv * kNo * kNo, kLongest = kNv * kNv * kNv * kNo };
  const double ei[kNo] = {-2, -1}, ea[kNv] = {1, 2, 3};
  double even[kPairs], wavy[kLongest];
  for (int i = 0; i < kPairs; ++i) even[i] = 0.5;
  for (int i = 0; i < kLongest; ++i) wavy[i] = sin(i + 1);
  const rankmux_input values[] = {
      [RANKMUX_EI] = {ei, kNo},          [RANKMUX_EA] = {ea, kNv},
      [RANKMUX_TPH] = {wavy, kNv * kNo}, [RANKMUX_TPPHH] = {even, kPairs},
      [RANKMUX_VPPHH] = {even, kPairs},  [RANKMUX_VHHHP] = {wavy, kNo * kNo * kNo * kNv},
      [RANKMUX_VPPPH] = {wavy, kLongest}};

  const rankmux_tensors_desc sizes = {.size = sizeof sizes, .no = kNo, .nv = kNv};
  rankmux_triples_desc desc = {.size = sizeof desc, .part = rank, .parts = ranks, .result = result};
  Check(rankmux_tensors_create(client, &sizes, &desc.tensors));
  for (rankmux_tensor t = RANKMUX_EI; t <= RANKMUX_VPPPH; ++t) {
    Check(rankmux_tensors_write(client, desc.tensors, t, 0, values[t].data, values[t].length));
  }
  Check(rankmux_tensors_seal(client, desc.tensors));
  rankmux_request* request = NULL;
  Check(rankmux_triples_async(client, &desc, &request));
  return request;
}

static double Sum(const double* values, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i];
  return sum;
}

static void Report(const char* name, double part) {
  double total = 0;
  MPI_Reduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%s %.10f\n", name, total);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Check(rankmux_connect(NULL, &client));

  /* These two run behind the grid work. */
  rankmux_array c = 0;
  Check(rankmux_array_create(client, 4, &c));
  rankmux_request* products = StartProducts(c);
  rankmux_triples_result result;
  rankmux_request* triples = StartTriples(&result);

  const rankmux_task_list list = MakeTaskList();
  const double pab[kAtoms] = {1, 1, 1, 1}, volume = kStep * kStep * kStep;
  void* grid = NULL;
  Check(rankmux_alloc(client, kPoints * sizeof(double), &grid));
  const rankmux_collocate_desc collocate = {.size = sizeof collocate,
                                            .list = list,
                                            .func = RANKMUX_FUNC_DENSITY,
                                            .pab = {pab, kAtoms},
                                            .nlevels = 1,
                                            .grids = &(rankmux_output){grid, kPoints}};
  Check(rankmux_collocate(client, &collocate));
  Report("charge", volume * Sum(grid, kPoints));
  MPI_Allreduce(MPI_IN_PLACE, grid, kPoints, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

  double hab[kAtoms];
  const rankmux_integrate_desc integrate = {.size = sizeof integrate,
                                            .list = list,
                                            .nlevels = 1,
                                            .grids = &(rankmux_input){grid, kPoints},
                                            .hab = {hab, kAtoms}};
  rankmux_request* integrals = NULL;
  Check(rankmux_integrate_async(client, &integrate, &integrals));

  double block[4];
  Check(rankmux_wait(products));
  Check(rankmux_array_read(client, c, 0, block, 4));
  Check(rankmux_wait(triples));
  Check(rankmux_wait(integrals));
  Report("overlap", volume * Sum(hab, kAtoms));
  Report("product", Sum(block, 4));
  Report("triples", result.energy);

  rankmux_disconnect(client); /* It frees all that the client has made. */
  MPI_Finalize();
  return 0;
}
