/* A whole rank in C: it collocates one Gaussian and integrates the result against it. */

#include <stdio.h>
#include <stdlib.h>

#include "rankmux/rankmux.h"

enum { kEdge = 32, kPoints = kEdge * kEdge * kEdge };

static void Check(rankmux_status status) {
  if (status == RANKMUX_OK) return;
  fprintf(stderr, "%s\n", rankmux_last_error());
  exit(1);
}

int main(void) {
  rankmux_client* client = NULL;
  Check(rankmux_connect(NULL, &client));

  const double one = 1, exponent = 0.5, position[3] = {4, 4, 4};
  const int32_t kind = 0;
  const int64_t block_offset = 0;
  const rankmux_level level = {.npts_global = {kEdge, kEdge, kEdge},
                               .npts_local = {kEdge, kEdge, kEdge},
                               .dh = {{0.5, 0, 0}, {0, 0.5, 0}, {0, 0, 0.5}},
                               .dh_inv = {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}};
  const rankmux_set s_function = {.npgf = 1, .nsgf = 1};
  const rankmux_basis basis = {1, 1, 1, 1, &s_function, &one, &exponent};
  const rankmux_task task = {.radius = 6};
  const rankmux_task_list_desc desc = {.size = sizeof desc,
                                       .orthorhombic = 1,
                                       .nlevels = 1,
                                       .nkinds = 1,
                                       .natoms = 1,
                                       .nblocks = 1,
                                       .ntasks = 1,
                                       .levels = &level,
                                       .kinds = &basis,
                                       .atom_positions = position,
                                       .atom_kinds = &kind,
                                       .block_offsets = &block_offset,
                                       .tasks = &task};
  rankmux_task_list list = 0;
  Check(rankmux_task_list_create(client, &desc, &list));

  void* grid = NULL;
  Check(rankmux_alloc(client, kPoints * sizeof(double), &grid));
  const rankmux_output density = {grid, kPoints};
  const rankmux_collocate_desc collocate = {sizeof collocate, list, RANKMUX_FUNC_DENSITY,
                                            {&one, 1},        1,    &density};
  Check(rankmux_collocate(client, &collocate));

  double hab = 0;
  const rankmux_input potential = {grid, kPoints};
  const rankmux_integrate_desc integrate = {
      .size = sizeof integrate, .list = list, .nlevels = 1, .grids = &potential, .hab = {&hab, 1}};
  rankmux_request* request = NULL;
  Check(rankmux_integrate_async(client, &integrate, &request));
  Check(rankmux_wait(request));

  printf("%.6f\n", hab * 0.5 * 0.5 * 0.5); /* (pi / 2)^(3/2) */
  rankmux_disconnect(client);
  return 0;
}
