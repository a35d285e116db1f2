// CP2K's choice among its grid back ends. As there, it has a file of its own, so that its calls of
// the CPU back end can be interposed or wrapped.

#include <algorithm>

#include "tests/mocks/mock_cp2k.h"

namespace {

bool uses_cpu_backend = true;

}  // namespace

void grid_library_set_config(int backend, bool, bool) {
  uses_cpu_backend =
      backend == rankmux::cp2k::kAutoBackend || backend == rankmux::cp2k::kCpuBackend;
}

void grid_collocate_task_list(void* list, int func, int nlevels, const Buffer* pab,
                              Buffer* const* grids) {
  if (uses_cpu_backend) return grid_cpu_collocate_task_list(list, func, nlevels, pab, grids);
  std::fill_n(grids[0]->host, grids[0]->length(), -1);
}

void grid_integrate_task_list(void* list, bool tau, int natoms, int nlevels, const Buffer* pab,
                              Buffer* const* grids, Buffer* hab, double* forces, double* virial) {
  if (uses_cpu_backend)
    return grid_cpu_integrate_task_list(list, tau, natoms, nlevels, pab, grids, hab, forces,
                                        virial);
  hab->host[0] = -1;
}
