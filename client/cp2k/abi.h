// What the shim knows of CP2K. It is the same from release 2023.2 to 2026.2.

#ifndef RANKMUX_CLIENT_CP2K_ABI_H_
#define RANKMUX_CLIENT_CP2K_ABI_H_

#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace rankmux::cp2k {

inline constexpr char kKnownReleases[] = "2023.2 to 2026.2";

// Takes what cp2k_get_version says. A development version bears the number of the release before.
inline bool IsKnown(const std::string& version) {
  constexpr std::string_view kPrefix = "CP2K version ";
  if (!version.starts_with(kPrefix)) return false;
  char* dot = nullptr;
  const auto year = std::strtol(&version[kPrefix.size()], &dot, 10);
  if (*dot != '.') return false;
  const std::pair release(year, std::strtol(dot + 1, nullptr, 10));
  const bool later = version.find("Development") != std::string::npos;
  return release >= std::pair(2023L, 2L) && release <= std::pair(2026L, later ? 1L : 2L);
}

struct Buffer {
  size_t bytes;  // Its capacity, which may exceed what a list uses.
  double* host;
  double* device;

  size_t length() const { return bytes / sizeof(double); }
};

struct BasisSet {
  int nset, nsgf, maxco, maxpgf;
  const int *lmin, *lmax, *npgf, *nsgf_set, *first_sgf;
  const double *sphi, *zet;
};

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

#endif  // RANKMUX_CLIENT_CP2K_ABI_H_
