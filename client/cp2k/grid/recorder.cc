#include "client/cp2k/grid/recorder.h"

#include <algorithm>
#include <utility>

#include "client/cp2k/grid/seam.h"
#include "client/cp2k/recording.h"

namespace rankmux::cp2k {
namespace {

// Dynamics makes a list at every step, which would fill the disk.
constexpr int kMaxLists = 8;

struct OwnBuffer {
  explicit OwnBuffer(int64_t length) : values(length) {}

  std::vector<double> values;
  Buffer view = {values.size() * sizeof(double), values.data(), nullptr};
};

}  // namespace

std::unique_ptr<GridRecorder> GridRecorder::IfWanted(const ListArguments& list) {
  static int lists = 0;
  if (!IsRecording() || lists == kMaxLists) return nullptr;
  return std::make_unique<GridRecorder>(list, "list" + std::to_string(lists++));
}

GridRecorder::GridRecorder(const ListArguments& list, std::string label)
    : list_(list), label_(std::move(label)) {
  capture_.AddRequest("create_task_list");
  const auto nsgf = [&](int atom) { return list.basis_sets[list.atom_kinds[atom - 1] - 1]->nsgf; };
  for (int i = 0; i < list.ntasks(); ++i) {
    buffer_length_ =
        std::max(buffer_length_, list.block_offsets[list.block_num[i] - 1] +
                                     int64_t{nsgf(list.iatom[i])} * nsgf(list.jatom[i]));
  }
  file_.AddScalar("orthorhombic", list.orthorhombic ? 1 : 0);
  file_.AddScalar("buffer_length", static_cast<int>(buffer_length_));
  file_.Add("block_offsets", list.block_offsets.data(), {std::ssize(list.block_offsets)});
  file_.Add("atom_positions", list.atom_positions.data(), {list.natoms(), 3});
  file_.Add("atom_kinds", list.atom_kinds.data(), {list.natoms()});
  for (const auto& [name, values] : {std::pair{"level", &list.level},
                                     {"iatom", &list.iatom},
                                     {"jatom", &list.jatom},
                                     {"iset", &list.iset},
                                     {"jset", &list.jset},
                                     {"ipgf", &list.ipgf},
                                     {"jpgf", &list.jpgf},
                                     {"border_mask", &list.border_mask},
                                     {"block_num", &list.block_num}}) {
    file_.Add(std::string(name) + "_list", values->data(), {list.ntasks()});
  }
  file_.Add("radius_list", list.radius.data(), {list.ntasks()});
  file_.Add("rab_list", list.rab.data(), {list.ntasks(), 3});
  file_.Add("npts_global", list.npts_global.data(), {list.nlevels, 3});
  file_.Add("npts_local", list.npts_local.data(), {list.nlevels, 3});
  file_.Add("shift_local", list.shift_local.data(), {list.nlevels, 3});
  file_.Add("border_width", list.border_width.data(), {list.nlevels, 3});
  file_.Add("dh", list.dh.data(), {list.nlevels, 3, 3});
  file_.Add("dh_inv", list.dh_inv.data(), {list.nlevels, 3, 3});
  for (size_t k = 0; k < list.basis_sets.size(); ++k) {
    AddBasis("basis." + std::to_string(k) + ".", *list.basis_sets[k]);
  }
  SaveRecording(capture_, label_);
}

void GridRecorder::AddBasis(const std::string& prefix, const BasisSet& basis) {
  file_.Add(prefix + "lmin", basis.lmin, {basis.nset});
  file_.Add(prefix + "lmax", basis.lmax, {basis.nset});
  file_.Add(prefix + "npgf", basis.npgf, {basis.nset});
  file_.Add(prefix + "nsgf_set", basis.nsgf_set, {basis.nset});
  file_.Add(prefix + "first_sgf", basis.first_sgf, {basis.nset});
  file_.Add(prefix + "sphi", basis.sphi, {basis.nsgf, basis.maxco});
  file_.Add(prefix + "zet", basis.zet, {basis.nset, basis.maxpgf});
}

void GridRecorder::AddCollocate(void* cp2k_list, int func, const Buffer& pab) {
  if (!funcs_.insert(func).second) return;
  const std::string prefix = capture_.AddRequest("collocate");
  std::vector<OwnBuffer> grids;
  std::vector<Buffer*> views;
  grids.reserve(list_.nlevels);
  views.reserve(list_.nlevels);
  for (int level = 0; level < list_.nlevels; ++level) {
    views.push_back(&grids.emplace_back(capture::ElementsOf(GridShape(level))).view);
  }
  original::collocate(cp2k_list, func, list_.nlevels, &pab, views.data());

  file_.AddScalar(prefix + "func", func);
  file_.Add(prefix + "pab", pab.host, {buffer_length_});
  for (int level = 0; level < list_.nlevels; ++level) {
    file_.Add(prefix + "grid." + std::to_string(level), views[level]->host, GridShape(level));
  }
  SaveRecording(capture_, label_);
}

void GridRecorder::AddIntegrate(void* cp2k_list, Variant variant, const Buffer* pab,
                                Buffer* const* grids) {
  if (!variants_.insert(variant).second) return;
  const std::string prefix = capture_.AddRequest("integrate");
  const auto [tau, has_forces, has_virial] = variant;
  OwnBuffer hab(buffer_length_), forces(3L * list_.natoms()), virial(9);
  original::integrate(cp2k_list, tau, list_.natoms(), list_.nlevels, pab, grids, &hab.view,
                      has_forces ? forces.view.host : nullptr,
                      has_virial ? virial.view.host : nullptr);

  file_.AddScalar(prefix + "compute_tau", tau ? 1 : 0);
  for (int level = 0; level < list_.nlevels; ++level) {
    file_.Add(prefix + "grid." + std::to_string(level), grids[level]->host, GridShape(level));
  }
  file_.Add(prefix + "hab", hab.view.host, {buffer_length_});
  if (has_forces || has_virial) file_.Add(prefix + "pab", pab->host, {buffer_length_});
  if (has_forces) file_.Add(prefix + "forces", forces.view.host, {list_.natoms(), 3});
  if (has_virial) file_.Add(prefix + "virial", virial.view.host, {3, 3});
  SaveRecording(capture_, label_);
}

capture::Shape GridRecorder::GridShape(int level) const {
  const int* n = &list_.npts_local[3 * level];
  return {n[2], n[1], n[0]};
}

}  // namespace rankmux::cp2k
