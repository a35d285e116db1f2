// Usage: mock_cp2k [--version | GATE]
//
// Calls the grid API as CP2K does, for two geometries, and prints the integral of a Gaussian for
// each. In between it waits until the file GATE exists. MOCK_RADIUS replaces the first radius,
// and MOCK_BACKEND is the number of a grid back end.

#include "tests/mocks/mock_cp2k.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" void cp2k_get_version(char* text, int capacity);

namespace {

void Step(double radius, void** list, Buffer** grid) {
  static const int zero = 0, one = 1, points[] = {32, 32, 32}, zeros[3] = {};
  static const double unit = 1, exponent = 0.5, origin[3] = {};
  static const double dh[] = {0.5, 0, 0, 0, 0.5, 0, 0, 0, 0.5},
                      dh_inv[] = {2, 0, 0, 0, 2, 0, 0, 0, 2};
  static const BasisSet basis = {1, 1, 1, 1, &zero, &zero, &one, &one, &one, &unit, &exponent};
  const BasisSet* bases = &basis;
  grid_cpu_create_task_list(true, 1, 1, 1, 1, 1, &zero, origin, &one, &bases, &one, &one, &one,
                            &one, &one, &one, &one, &zero, &one, &radius, origin, points, points,
                            zeros, zeros, dh, dh_inv, list);
  Buffer *pab = nullptr, *hab = nullptr;
  offload_create_buffer(0, &pab);
  offload_create_buffer(1, &pab);
  offload_create_buffer(1, &hab);
  offload_create_buffer(32 * 32 * 32, grid);
  pab->host[0] = 1;
  grid_collocate_task_list(*list, 100, 1, pab, grid);
  grid_integrate_task_list(*list, false, 1, 1, pab, grid, hab, nullptr, nullptr);
  std::printf("%.4f\n", hab->host[0]);
  std::fflush(stdout);
  offload_free_buffer(pab);
  offload_free_buffer(hab);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::strcmp(argv[1], "--version") == 0) {
    char version[100];
    cp2k_get_version(version, sizeof version);
    std::printf(" %s\n cp2kflags: omp %s\n", version,
                std::getenv("MOCK_GPU") != nullptr ? "offload_cuda" : "");
    return 0;
  }
  grid_library_init();
  setenv("MOCK_HAS_STARTED", "1", 1);
  const char* backend = std::getenv("MOCK_BACKEND");
  grid_library_set_config(backend != nullptr ? static_cast<int>(std::strtol(backend, nullptr, 10))
                                             : rankmux::cp2k::kAutoBackend,
                          false, false);
  void* list = nullptr;
  Buffer* grid = nullptr;
  const char* radius = std::getenv("MOCK_RADIUS");
  Step(radius != nullptr ? std::strtod(radius, nullptr) : 6, &list, &grid);
  while (argc > 1 && access(argv[1], F_OK) != 0) usleep(1000);
  Step(6, &list, &grid);
  grid_cpu_free_task_list(list);
  offload_free_buffer(grid);
  offload_free_buffer(nullptr);
}
