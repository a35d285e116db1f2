// CP2K's functions as the shim meets them. Its "results" are all -1, to tell them from rankmux's.
// MOCK_VERSION and MOCK_GPU in the environment choose what kind of build it is. With MOCK_RIGHT it
// computes the one task of mock_cp2k.cc rightly, or with MOCK_DRIFT only in the shim's trial. With
// MOCK_CRASH that trial crashes.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "tests/mocks/mock_cp2k.h"

namespace {

// The product of that task's two Gaussians, on its periodic grid of 32^3 points.
double GaussianAt(size_t point) {
  double squared_distance = 0;
  for (int axis = 0; axis < 3; ++axis, point /= 32)
    squared_distance +=
        std::pow(0.5 * static_cast<double>(std::min(point % 32, 32 - point % 32)), 2);
  return std::exp(-squared_distance);
}

}  // namespace

void grid_library_init() {}

extern "C" void cp2k_get_version(char* text, int capacity) {
  const char* version = std::getenv("MOCK_VERSION");
  std::snprintf(text, capacity, "CP2K version %s", version != nullptr ? version : "2025.1");
}

extern "C" int offload_get_device_count() { return std::getenv("MOCK_GPU") != nullptr ? 1 : 0; }

void offload_create_buffer(int length, Buffer** buffer) {
  offload_free_buffer(*buffer);
  *buffer = new Buffer{length * sizeof(double), new double[length], nullptr};
}

void offload_free_buffer(Buffer* buffer) {
  if (buffer != nullptr) delete[] buffer->host;
  delete buffer;
}

void grid_cpu_create_task_list(bool, int, int, int, int, int, const int*, const double*, const int*,
                               const BasisSet* const*, const int*, const int*, const int*,
                               const int*, const int*, const int*, const int*, const int*,
                               const int*, const double*, const double*, const int*, const int*,
                               const int*, const int*, const double*, const double* dh_inv,
                               void** list) {
  if (std::getenv("MOCK_CRASH") != nullptr && std::getenv("MOCK_HAS_STARTED") == nullptr)
    std::abort();
  grid_cpu_free_task_list(*list);
  *list = new double(-dh_inv[0] / 2);  // Shows that the arguments have come through.
}

void grid_cpu_free_task_list(void* list) { delete static_cast<double*>(list); }

void grid_cpu_collocate_task_list(void* list, int, int, const Buffer*, Buffer* const* grids) {
  std::fill_n(grids[0]->host, grids[0]->length(), *static_cast<double*>(list));
  if (std::getenv("MOCK_RIGHT") == nullptr) return;
  const double scale = std::getenv("MOCK_DRIFT") && std::getenv("MOCK_HAS_STARTED") ? 2 : 1;
  for (size_t i = 0; i < grids[0]->length(); ++i) grids[0]->host[i] = scale * GaussianAt(i);
}

void grid_cpu_integrate_task_list(void* list, bool, int, int, const Buffer*, Buffer* const* grids,
                                  Buffer* hab, double*, double*) {
  hab->host[0] = *static_cast<double*>(list);
  if (std::getenv("MOCK_RIGHT") == nullptr) return;
  hab->host[0] = 0;
  for (size_t i = 0; i < grids[0]->length(); ++i) hab->host[0] += grids[0]->host[i] * GaussianAt(i);
}
