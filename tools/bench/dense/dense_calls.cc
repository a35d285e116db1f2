// Usage: mpirun -n RANKS dense_calls LIBCP2K SIZE...
//
// Prints the ms of dense calls on square matrices of each size, made as CP2K makes them. Run it
// with and without `rankmux run --cp2k --offload dense=all`. No operand comes twice, so none is
// cached. ScaLAPACK's eigensolvers fail on sizes up to the block's, which is 64.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "client/cp2k/imports.h"

namespace {

constexpr int kOne = 1, kBlock = 64;

template <class Result = void, class... Arguments>
Result Call(void* routine, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(routine)(arguments...);
}
template <class Result = void, class... Arguments>
Result Call(const char* name, Arguments... arguments) {
  return Call<Result>(dlsym(RTLD_DEFAULT, name), arguments...);
}

// All ranks, on the squarest grid.
struct Grid {
  Grid() {
    int ranks = 1;
    Call("Cblacs_pinfo", &rank, &ranks);
    for (rows = static_cast<int>(std::sqrt(ranks)); ranks % rows != 0;) --rows;
    Call("Cblacs_get", 0, 0, &context);
    Call("Cblacs_gridinit", &context, "Row", rows, ranks / rows);
    Call("Cblacs_gridinfo", context, &rows, &columns, &row, &column);
  }

  int rank = 0, context = 0, rows = 1, columns = 1, row = 0, column = 0;
};

std::vector<int> IndicesOf(int size, int owner, int owners) {
  std::vector<int> indices;
  for (int i = 0; i < size; ++i) {
    if (i / kBlock % owners == owner) indices.push_back(i);
  }
  return indices;
}

// Symmetric and positive definite.
struct Matrix {
  Matrix(const Grid& grid, int size, int width) {
    static unsigned seed = 0;
    ++seed;
    const std::vector<int> rows = IndicesOf(size, grid.row, grid.rows);
    const int pitch = std::max(1, static_cast<int>(rows.size()));
    descriptor = {1, grid.context, size, size, kBlock, kBlock, 0, 0, pitch};
    for (const unsigned j : IndicesOf(size, grid.column, grid.columns)) {
      for (const unsigned i : rows) {
        values.push_back((i + seed) * (j + seed) * 2654435761U / 0x1p32 + (i == j ? size : 0));
        values.resize(values.size() + width - 1);
      }
    }
    values.push_back(0);
  }

  std::array<int, 9> descriptor;
  std::vector<double> values;
};

// Calls `routine` on new matrices, and returns the seconds from one barrier to the next.
double Time(const Grid& grid, std::string_view name, void* routine, int n) {
  const int width = name == "pzheevd_" ? 2 : 1;
  Matrix a(grid, n, width), b(grid, n, width), c(grid, n, width);
  const int* layout = a.descriptor.data();
  const double one = 1, zero = 0;
  const int room = name.ends_with("evd_") ? 4 * static_cast<int>(a.values.size()) + 999 * n : 0;
  std::vector<double> eigenvalues(n), work(size_t{2} * room), real_work(room);
  std::vector<int> integer_work(room);
  int info = 0;

  Call("Cblacs_barrier", grid.context, "All");
  const auto start = std::chrono::steady_clock::now();
  if (name.find("gemm") != std::string_view::npos) {
    Call(routine, "N", "N", &n, &n, &n, &one, a.values.data(), &kOne, &kOne, layout,
         b.values.data(), &kOne, &kOne, layout, &zero, c.values.data(), &kOne, &kOne, layout);
  } else if (name == "pdtrsm_") {
    Call(routine, "L", "U", "N", "N", &n, &n, &one, a.values.data(), &kOne, &kOne, layout,
         b.values.data(), &kOne, &kOne, layout);
  } else if (name == "pdsyevd_") {
    Call(routine, "V", "U", &n, a.values.data(), &kOne, &kOne, layout, eigenvalues.data(),
         b.values.data(), &kOne, &kOne, layout, work.data(), &room, integer_work.data(), &room,
         &info);
  } else if (name == "pzheevd_") {
    Call(routine, "V", "U", &n, a.values.data(), &kOne, &kOne, layout, eigenvalues.data(),
         b.values.data(), &kOne, &kOne, layout, work.data(), &room, real_work.data(), &room,
         integer_work.data(), &room, &info);
  } else {
    Call(routine, "U", &n, a.values.data(), &kOne, &kOne, layout, &info);
  }
  Call("Cblacs_barrier", grid.context, "All");
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  return info == 0 ? seconds.count() : NAN;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3 || dlopen(argv[1], RTLD_LAZY | RTLD_GLOBAL) == nullptr) return 2;
  Call("cp2k_init");
  const Grid grid;

  std::map<std::string, void*> routines;
  const std::array names = {"cosma_pdgemm", "pdgemm_",  "pdtrsm_", "pdpotrf_",
                            "pdpotri_",     "pdsyevd_", "pzheevd_"};
  rankmux::cp2k::RedirectImports(
      dlsym(RTLD_DEFAULT, "cp2k_get_version"),
      [&](std::string_view name) { return std::ranges::count(names, name) > 0; },
      [&](std::string_view name, void* target) { return routines[std::string(name)] = target; });

  for (const auto& [name, routine] : routines) {
    std::string line = name;
    for (int i = 2; i < argc; ++i) {
      std::array<double, 3> seconds;  // The first call also allocates, and may be checked.
      for (double& each : seconds) each = Time(grid, name, routine, std::stoi(argv[i]));
      line += "\t" + std::to_string(1e3 * std::min(seconds[1], seconds[2]));
    }
    if (grid.rank == 0) std::puts(line.c_str());
    std::fflush(stdout);
  }
  Call("cp2k_finalize");
}
