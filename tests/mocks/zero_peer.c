/* Exports CP2K's grid API, and answers every call with zeros. Callers may pass more arguments. */

#include <stdlib.h>
#include <string.h>

typedef struct Buffer {
  size_t bytes;
  double* host;
  double* device;
} Buffer;

void offload_create_buffer(int length, Buffer** buffer) {
  *buffer = calloc(1, sizeof(Buffer));
  **buffer = (Buffer){length * sizeof(double), calloc(length, sizeof(double)), NULL};
}

void grid_create_basis_set(void) {}
void grid_create_task_list(void) {}
void grid_integrate_task_list(void) {}

void grid_collocate_task_list(void* list, int func, int nlevels, const int* npts_local,
                              const Buffer* pab, Buffer** grids) {
  (void)list, (void)func, (void)npts_local, (void)pab;
  for (int level = 0; level < nlevels; ++level) memset(grids[level]->host, 0, grids[level]->bytes);
}
