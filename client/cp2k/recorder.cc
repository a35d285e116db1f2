#include "client/cp2k/recorder.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <functional>
#include <numeric>
#include <type_traits>
#include <utility>

#include "client/cp2k/interpose.h"
#include "client/cp2k/session.h"
#include "proto/job_directory.h"

namespace rankmux::cp2k {
namespace {

// Dynamics makes a list at every step, which would fill the disk.
constexpr int kMaxLists = 8;

int64_t SizeOf(const std::vector<int64_t>& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

struct OwnBuffer {
  explicit OwnBuffer(int64_t length) : values(length) {}

  std::vector<double> values;
  Buffer view = {values.size() * sizeof(double), values.data(), nullptr};
};

}  // namespace

std::unique_ptr<Recorder> Recorder::IfWanted(const ListArguments& list) {
  static int lists = 0;
  const auto folder = wire::Variable("RANKMUX_RECORD");
  if (!folder || lists == kMaxLists) return nullptr;
  std::array<char, 65> host = {};
  gethostname(host.data(), host.size() - 1);
  return std::make_unique<Recorder>(list, *folder + "/" + host.data() + "." +
                                              std::to_string(getpid()) + ".list" +
                                              std::to_string(lists++) + ".safetensors");
}

Recorder::Recorder(const ListArguments& list, std::string path)
    : list_(list), path_(std::move(path)) {
  const auto nsgf = [&](int atom) { return list.basis_sets[list.atom_kinds[atom - 1] - 1]->nsgf; };
  for (int i = 0; i < list.ntasks(); ++i) {
    buffer_length_ =
        std::max(buffer_length_, list.block_offsets[list.block_num[i] - 1] +
                                     int64_t{nsgf(list.iatom[i])} * nsgf(list.jatom[i]));
  }
  AddScalar("orthorhombic", list.orthorhombic ? 1 : 0);
  AddScalar("buffer_length", static_cast<int>(buffer_length_));
  Add("block_offsets", list.block_offsets.data(), {std::ssize(list.block_offsets)});
  Add("atom_positions", list.atom_positions.data(), {list.natoms(), 3});
  Add("atom_kinds", list.atom_kinds.data(), {list.natoms()});
  for (const auto& [name, values] : {std::pair{"level", &list.level},
                                     {"iatom", &list.iatom},
                                     {"jatom", &list.jatom},
                                     {"iset", &list.iset},
                                     {"jset", &list.jset},
                                     {"ipgf", &list.ipgf},
                                     {"jpgf", &list.jpgf},
                                     {"border_mask", &list.border_mask},
                                     {"block_num", &list.block_num}}) {
    Add(std::string(name) + "_list", values->data(), {list.ntasks()});
  }
  Add("radius_list", list.radius.data(), {list.ntasks()});
  Add("rab_list", list.rab.data(), {list.ntasks(), 3});
  Add("npts_global", list.npts_global.data(), {list.nlevels, 3});
  Add("npts_local", list.npts_local.data(), {list.nlevels, 3});
  Add("shift_local", list.shift_local.data(), {list.nlevels, 3});
  Add("border_width", list.border_width.data(), {list.nlevels, 3});
  Add("dh", list.dh.data(), {list.nlevels, 3, 3});
  Add("dh_inv", list.dh_inv.data(), {list.nlevels, 3, 3});
  for (size_t k = 0; k < list.basis_sets.size(); ++k) {
    AddBasis("basis." + std::to_string(k) + ".", *list.basis_sets[k]);
  }
  Save();
}

void Recorder::AddBasis(const std::string& prefix, const BasisSet& basis) {
  Add(prefix + "lmin", basis.lmin, {basis.nset});
  Add(prefix + "lmax", basis.lmax, {basis.nset});
  Add(prefix + "npgf", basis.npgf, {basis.nset});
  Add(prefix + "nsgf_set", basis.nsgf_set, {basis.nset});
  Add(prefix + "first_sgf", basis.first_sgf, {basis.nset});
  Add(prefix + "sphi", basis.sphi, {basis.nsgf, basis.maxco});
  Add(prefix + "zet", basis.zet, {basis.nset, basis.maxpgf});
}

void Recorder::AddCollocate(void* original, int func, const Buffer& pab) {
  const std::string prefix = "collocate." + std::to_string(funcs_.size()) + ".";
  if (!funcs_.insert(func).second) return;
  std::vector<OwnBuffer> grids;
  std::vector<Buffer*> views;
  grids.reserve(list_.nlevels);
  views.reserve(list_.nlevels);
  for (int level = 0; level < list_.nlevels; ++level) {
    views.push_back(&grids.emplace_back(SizeOf(GridShape(level))).view);
  }
  Originals().collocate(original, func, list_.nlevels, &pab, views.data());

  AddScalar(prefix + "func", func);
  Add(prefix + "pab", pab.host, {buffer_length_});
  for (int level = 0; level < list_.nlevels; ++level) {
    Add(prefix + "grid." + std::to_string(level), views[level]->host, GridShape(level));
  }
  Save();
}

void Recorder::AddIntegrate(void* original, Sort sort, const Buffer* pab, Buffer* const* grids) {
  const std::string prefix = "integrate." + std::to_string(sorts_.size()) + ".";
  if (!sorts_.insert(sort).second) return;
  const auto [tau, has_forces, has_virial] = sort;
  OwnBuffer hab(buffer_length_), forces(3L * list_.natoms()), virial(9);
  Originals().integrate(original, tau, list_.natoms(), list_.nlevels, pab, grids, &hab.view,
                        has_forces ? forces.view.host : nullptr,
                        has_virial ? virial.view.host : nullptr);

  AddScalar(prefix + "compute_tau", tau ? 1 : 0);
  for (int level = 0; level < list_.nlevels; ++level) {
    Add(prefix + "grid." + std::to_string(level), grids[level]->host, GridShape(level));
  }
  Add(prefix + "hab", hab.view.host, {buffer_length_});
  if (has_forces || has_virial) Add(prefix + "pab", pab->host, {buffer_length_});
  if (has_forces) Add(prefix + "forces", forces.view.host, {list_.natoms(), 3});
  if (has_virial) Add(prefix + "virial", virial.view.host, {3, 3});
  Save();
}

Recorder::Shape Recorder::GridShape(int level) const {
  const int* n = &list_.npts_local[3 * level];
  return {n[2], n[1], n[0]};
}

template <class T>
void Recorder::Add(const std::string& name, const T* values, const Shape& shape) {
  const size_t start = data_.size();
  data_.append(reinterpret_cast<const char*>(values), SizeOf(shape) * sizeof(T));
  header_[name] = {{"dtype", std::is_same_v<T, double> ? "F64" : "I32"},
                   {"shape", shape},
                   {"data_offsets", {start, data_.size()}}};
}

void Recorder::Save() const {
  std::string header = header_.dump();
  header.append(-header.size() % 8, ' ');
  const uint64_t length = header.size();
  header.insert(0, reinterpret_cast<const char*>(&length), sizeof length);

  const std::string partial = path_ + ".partial";
  if (FILE* file = std::fopen(partial.c_str(), "wbe")) {
    std::fwrite(header.data(), 1, header.size(), file);
    std::fwrite(data_.data(), 1, data_.size(), file);
    const bool written = std::ferror(file) == 0;
    if (std::fclose(file) == 0 && written && std::rename(partial.c_str(), path_.c_str()) == 0)
      return;
  }
  const std::string cause = std::strerror(errno);
  unlink(partial.c_str());
  Tell(Ledger::Notice::kNotRecorded, "cannot write " + path_ + ": " + cause, "the run goes on");
}

}  // namespace rankmux::cp2k
