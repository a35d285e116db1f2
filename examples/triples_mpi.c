/* (T) and (cT) on any number of nodes. Each rank computes a part of the tuples, and the ranks that
 * have the same GPU share one copy of the tensors.
 *
 *   mpicc triples_mpi.c $(pkg-config --cflags --libs rankmux)
 *   mpirun rankmux run -- ./a.out NO NV real|complex FOLDER
 *
 * FOLDER holds atrip's raw files as ei.bin, Tph.bin and so on. Jppph.bin there asks for (cT). */

#include <mpi.h>
#include <rankmux/rankmux.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* const kNames[RANKMUX_NUM_TENSORS] = {"ei",    "ea",    "Tph",   "Tpphh", "Vpphh",
                                                        "Vhhhp", "Vppph", "Jhhhp", "Jppph"};

static void Check(rankmux_status status) {
  if (status == RANKMUX_OK) return;
  fprintf(stderr, "triples_mpi: %s\n", rankmux_last_error());
  MPI_Abort(MPI_COMM_WORLD, status == RANKMUX_INVALID_ARGUMENT ? 2 : 1);
}

static FILE* Open(const char* folder, rankmux_tensor which) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s.bin", folder, kNames[which]);
  return fopen(path, "rb");
}

/* The daemon says if a file is missing, short or long. */
static rankmux_tensors Load(rankmux_client* client, rankmux_tensors_desc desc, const char* folder) {
  FILE* files[RANKMUX_NUM_TENSORS];
  for (int i = 0; i < RANKMUX_NUM_TENSORS; ++i) files[i] = Open(folder, (rankmux_tensor)i);
  desc.with_ct = files[RANKMUX_JPPPH] != NULL;
  rankmux_tensors tensors = 0;
  Check(rankmux_tensors_create(client, &desc, &tensors));

  const size_t piece = (size_t)1 << 23;
  void* buffer = NULL;
  Check(rankmux_alloc(client, piece * sizeof(double), &buffer));
  for (int i = 0; i < RANKMUX_NUM_TENSORS; ++i) {
    if (files[i] == NULL) continue;
    for (size_t offset = 0, count = piece; count == piece; offset += count) {
      count = fread(buffer, sizeof(double), piece, files[i]);
      Check(rankmux_tensors_write(client, tensors, (rankmux_tensor)i, offset, buffer, count));
    }
    fclose(files[i]);
  }
  Check(rankmux_free(client, buffer));
  Check(rankmux_tensors_seal(client, tensors));
  return tensors;
}

/* One rank of each daemon loads the tensors, and grants them to the others. */
static rankmux_tensors Share(rankmux_client* client, rankmux_tensors_desc desc,
                             const char* folder) {
  MPI_Comm node = MPI_COMM_NULL, neighbours = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_split(node, rankmux_daemon_pid(client), 0, &neighbours);
  int rank = 0;
  MPI_Comm_rank(neighbours, &rank);

  rankmux_tensors tensors = 0;
  uint64_t grant = 0;
  if (rank == 0) {
    tensors = Load(client, desc, folder);
    Check(rankmux_tensors_grant(client, tensors, &grant));
  }
  MPI_Bcast(&grant, 1, MPI_UINT64_T, 0, neighbours);
  if (rank != 0) Check(rankmux_tensors_open(client, grant, &tensors));
  MPI_Barrier(neighbours); /* The first rank must hold them until all have opened them. */
  MPI_Comm_free(&neighbours);
  MPI_Comm_free(&node);
  return tensors;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (argc != 5 || (strcmp(argv[3], "real") != 0 && strcmp(argv[3], "complex") != 0)) {
    if (rank == 0) fputs("Usage: triples_mpi NO NV real|complex FOLDER\n", stderr);
    MPI_Finalize();
    return 2;
  }

  rankmux_client* client = NULL;
  Check(rankmux_connect(NULL, &client));
  const rankmux_tensors_desc sizes = {.size = sizeof sizes,
                                      .no = (int32_t)strtol(argv[1], NULL, 10),
                                      .nv = (int32_t)strtol(argv[2], NULL, 10),
                                      .is_complex = strcmp(argv[3], "complex") == 0};
  rankmux_triples_result result;
  const rankmux_triples_desc part = {.size = sizeof part,
                                     .tensors = Share(client, sizes, argv[4]),
                                     .part = (uint64_t)rank,
                                     .parts = (uint64_t)ranks,
                                     .result = &result};
  Check(rankmux_triples(client, &part));
  rankmux_disconnect(client);

  const double mine[2] = {result.energy, result.energy_ct};
  double sums[2] = {0, 0};
  MPI_Reduce(mine, sums, 2, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("Energy: %#.15g\n", sums[0]);
    if (sums[1] != 0) printf("Energy (cT): %#.15g\n", sums[1]);
  }
  MPI_Finalize();
  return 0;
}
