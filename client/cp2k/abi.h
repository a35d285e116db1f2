// What the shim knows of CP2K's grid API. It is the same from release 2023.2 to 2026.2.

#ifndef RANKMUX_CLIENT_CP2K_ABI_H_
#define RANKMUX_CLIENT_CP2K_ABI_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace rankmux::cp2k {

inline constexpr char kKnownReleases[] = "2023.2 to 2026.2";

struct Release {
  // Takes what cp2k_get_version says.
  explicit Release(const std::string& version) {
    constexpr std::string_view kPrefix = "CP2K version ";
    if (!version.starts_with(kPrefix)) return;
    char* dot = nullptr;
    const int64_t year = std::strtol(&version[kPrefix.size()], &dot, 10);
    if (*dot == '.') number = {year, std::strtol(dot + 1, nullptr, 10)};
    development = version.find("Development") != std::string::npos;
  }

  bool IsAtLeast(int64_t year, int64_t index) const { return number >= std::pair(year, index); }
  bool IsKnown() const { return IsAtLeast(2023, 2) && !IsAtLeast(2026, development ? 2 : 3); }

  std::pair<int64_t, int64_t> number;
  bool development = false;  // It bears the number of the release before.
};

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
