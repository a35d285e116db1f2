// What the shim knows of CP2K's grid API. It is the same in all known releases.

#ifndef RANKMUX_CLIENT_CP2K_GRID_ABI_H_
#define RANKMUX_CLIENT_CP2K_GRID_ABI_H_

#include <cstddef>

namespace rankmux::cp2k {

// CP2K's offload_buffer.
struct Buffer {
  size_t bytes;  // Its capacity, which may exceed what a list uses.
  double* host;
  double* device;

  size_t length() const { return bytes / sizeof(double); }
};

// CP2K's grid_basis_set.
struct BasisSet {
  int nset, nsgf, maxco, maxpgf;
  const int *lmin, *lmax, *npgf, *nsgf_set, *first_sgf;
  const double *sphi, *zet;
};

// The values of `&GLOBAL/&GRID BACKEND`. Those above these are for GPUs.
// NOLINTNEXTLINE(performance-enum-size): CP2K passes an int
enum GridBackend : int { kAutoBackend = 10, kReferenceBackend, kCpuBackend, kDgemmBackend };
using SetConfig = void(int backend, bool validate, bool apply_cutoff);

using CreateBuffer = void(int length, Buffer** buffer);
using FreeBuffer = void(Buffer* buffer);

using CreateList = void(bool orthorhombic, int ntasks, int nlevels, int natoms, int nkinds,
                        int nblocks, const int* block_offsets, const double* atom_positions,
                        const int* atom_kinds, const BasisSet* const* basis_sets, const int* level,
                        const int* iatom, const int* jatom, const int* iset, const int* jset,
                        const int* ipgf, const int* jpgf, const int* border_mask,
                        const int* block_num, const double* radius, const double* rab,
                        const int* npts_global, const int* npts_local, const int* shift_local,
                        const int* border_width, const double* dh, const double* dh_inv,
                        void** list);
using FreeList = void(void* list);
using Collocate = void(void* list, int func, int nlevels, const Buffer* pab, Buffer* const* grids);
using Integrate = void(void* list, bool compute_tau, int natoms, int nlevels, const Buffer* pab,
                       Buffer* const* grids, Buffer* hab, double* forces, double* virial);

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GRID_ABI_H_
