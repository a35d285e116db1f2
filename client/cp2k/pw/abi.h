// What the shim knows of CP2K's plane-wave routines, from release 2024.2 on. gfortran.h has their
// conventions, and releases.h the layouts of the types that are opaque here.

#ifndef RANKMUX_CLIENT_CP2K_PW_ABI_H_
#define RANKMUX_CLIENT_CP2K_PW_ABI_H_

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "client/cp2k/gfortran.h"
#include "client/cp2k/grid/abi.h"

namespace rankmux::cp2k::pw {

// pw_r3d_rs_type and pw_c1d_gs_type. `grid` is null unless the array has been made.
struct RealArray {
  Descriptor<double, 3> values;
  const void* grid;
};
struct ComplexArray {
  Descriptor<std::complex<double>, 1> values;
  const void* grid;
};

// Of realspace_grid_type.
using Levels = Descriptor<const std::byte, 1>;

// mp_comm_type.
struct NativeCommunicator {
  int32_t handle, dimensions, rank, source, size;
};

inline constexpr int kLocalMode = 0;             // Each rank has the whole of a grid to itself.
inline constexpr int kFourierInterpolation = 1;  // Between the levels.
inline constexpr int kExactDerivative = 0;       // XC_DERIV PW.
inline constexpr int kPeriodicSolver = 1;

using GetGridInfo = void(const void* grid, int* id, int* mode, double* volume, double* point_volume,
                         int32_t* npts, int64_t* points, int64_t* waves, Absent, Absent, Absent,
                         Descriptor<const double, 2>* vectors,
                         Descriptor<const double, 1>* squares);
using GetEnvironment = void(const void* pw_env, Absent, Absent, Absent, Absent, int* main_level,
                            Absent, Absent, Absent, Absent, Absent, Absent, Absent,
                            const void** interpolator);

using DensityToWaves = void(const void* pw_env, const Levels* levels, RealArray* rho,
                            ComplexArray* rho_waves);
using PotentialToLevels = void(const Levels* levels, const RealArray* potential,
                               const void* pw_env);
using IntegrateAnywhere = void(const void* list, bool compute_tau, int natoms, int nlevels,
                               const int* npts_local, const Buffer* pab, Buffer* const* grids,
                               Buffer* hab, double* forces, double* virial);
using Forward = void(const RealArray* from, ComplexArray* to, const Logical* debug);
using Backward = void(const ComplexArray* from, RealArray* to, const Logical* debug);
using Gradient = void(const RealArray* field, ComplexArray* waves, ComplexArray* scratch,
                      std::array<RealArray, 3>* gradient, const int* method);
using Divergence = void(const int* method, std::array<RealArray, 3>* vector, ComplexArray* scratch,
                        ComplexArray* more_scratch, RealArray* sum);
using SolvePoisson = void(void* solver, const ComplexArray* density, double* energy,
                          ComplexArray* potential, double* stress, const void* core_density,
                          const void* greens_function, const void* other_density);

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_ABI_H_
