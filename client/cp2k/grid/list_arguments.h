#ifndef RANKMUX_CLIENT_CP2K_GRID_LIST_ARGUMENTS_H_
#define RANKMUX_CLIENT_CP2K_GRID_LIST_ARGUMENTS_H_

#include <vector>

#include "client/cp2k/grid/abi.h"
#include "rankmux/client.h"

namespace rankmux::cp2k {

// A copy of what CP2K makes a task list from. Atoms, kinds, levels, sets, primitives and blocks
// count from one. The basis sets stay CP2K's, as in its own lists.
struct ListArguments {
  using Ints = std::vector<int>;
  using Doubles = std::vector<double>;

  bool orthorhombic;
  int nlevels;
  Ints block_offsets;
  Doubles atom_positions;
  Ints atom_kinds;
  std::vector<const BasisSet*> basis_sets;
  Ints level, iatom, jatom, iset, jset, ipgf, jpgf, border_mask, block_num;
  Doubles radius, rab;
  Ints npts_global, npts_local, shift_local, border_width;
  Doubles dh, dh_inv;

  int ntasks() const { return static_cast<int>(radius.size()); }
  int natoms() const { return static_cast<int>(atom_kinds.size()); }

  TaskList CreateInDaemon(const Client& client) const;
  void* CreateInCp2k() const;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GRID_LIST_ARGUMENTS_H_
