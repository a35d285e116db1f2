#include "client/cp2k/grid/list_arguments.h"

#include <algorithm>
#include <span>

#include "client/cp2k/grid/seam.h"

namespace rankmux::cp2k {

TaskList ListArguments::CreateInDaemon(const Client& client) const {
  std::vector<rankmux_level> levels(nlevels);
  for (int i = 0; i < 3 * nlevels; ++i) {
    rankmux_level& out = levels[i / 3];
    out.npts_global[i % 3] = npts_global[i];
    out.npts_local[i % 3] = npts_local[i];
    out.shift_local[i % 3] = shift_local[i];
    out.border_width[i % 3] = border_width[i];
    std::copy_n(&dh[3 * i], 3, out.dh[i % 3]);
    std::copy_n(&dh_inv[3 * i], 3, out.dh_inv[i % 3]);
  }

  std::vector<std::vector<rankmux_set>> sets;
  std::vector<rankmux_basis> kinds;
  for (const BasisSet* basis : basis_sets) {
    sets.emplace_back();
    for (int s = 0; s < basis->nset; ++s) {
      sets.back().push_back({basis->lmin[s], basis->lmax[s], basis->npgf[s], basis->nsgf_set[s],
                             basis->first_sgf[s] - 1});
    }
    kinds.push_back({basis->nset, basis->nsgf, basis->maxco, basis->maxpgf, sets.back().data(),
                     basis->sphi, basis->zet});
  }

  const rankmux::Buffer memory =
      client.Allocate(radius.size() * (sizeof(rankmux_task) / sizeof(double)));
  const std::span tasks(reinterpret_cast<rankmux_task*>(memory.data()), radius.size());
  for (size_t i = 0; i < tasks.size(); ++i) {
    tasks[i] = {.level = level[i] - 1,
                .iatom = iatom[i] - 1,
                .jatom = jatom[i] - 1,
                .iset = iset[i] - 1,
                .jset = jset[i] - 1,
                .ipgf = ipgf[i] - 1,
                .jpgf = jpgf[i] - 1,
                .border_mask = border_mask[i],
                .block = block_num[i] - 1,
                .radius = radius[i],
                .rab = {rab[3 * i], rab[3 * i + 1], rab[3 * i + 2]}};
  }

  std::vector<int32_t> kind_of = atom_kinds;
  for (int32_t& kind : kind_of) --kind;
  const std::vector<int64_t> offsets(block_offsets.begin(), block_offsets.end());
  return client.CreateTaskList({.orthorhombic = orthorhombic ? 1 : 0,
                                .nlevels = levels.size(),
                                .nkinds = kinds.size(),
                                .natoms = kind_of.size(),
                                .nblocks = offsets.size(),
                                .ntasks = tasks.size(),
                                .levels = levels.data(),
                                .kinds = kinds.data(),
                                .atom_positions = atom_positions.data(),
                                .atom_kinds = kind_of.data(),
                                .block_offsets = offsets.data(),
                                .tasks = tasks.data()});
}

void* ListArguments::CreateInCp2k() const {
  void* list = nullptr;
  original::create_list(orthorhombic, ntasks(), nlevels, natoms(),
                        static_cast<int>(basis_sets.size()), static_cast<int>(block_offsets.size()),
                        block_offsets.data(), atom_positions.data(), atom_kinds.data(),
                        basis_sets.data(), level.data(), iatom.data(), jatom.data(), iset.data(),
                        jset.data(), ipgf.data(), jpgf.data(), border_mask.data(), block_num.data(),
                        radius.data(), rab.data(), npts_global.data(), npts_local.data(),
                        shift_local.data(), border_width.data(), dh.data(), dh_inv.data(), &list);
  return list;
}

}  // namespace rankmux::cp2k
