// Captures hold the arguments as CP2K passed them, so most of their indices start at one.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tools/capture/formats.h"
#include "tools/capture/safetensors.h"

namespace rankmux::tools {
namespace {

constexpr int64_t kAny = Safetensors::kAny;

class Reader {
 public:
  Reader(const Safetensors& file, GridCapture& capture) : file_(file), capture_(capture) {}

  void ReadAll() {
    capture_.orthorhombic = Scalar("orthorhombic") != 0;
    capture_.buffer_length = Scalar("buffer_length");
    if (capture_.buffer_length < 0) throw BadInput("buffer_length is negative");
    ReadLevels();
    while (file_.Has(absl::StrCat("basis.", capture_.kinds.size(), ".sphi"))) ReadBasis();
    capture_.atom_kinds = Indices("atom_kinds", kAny, std::ssize(capture_.kinds));
    capture_.atom_positions = file_.Reals("atom_positions", {std::ssize(capture_.atom_kinds), 3});
    std::ranges::copy(file_.Ints("block_offsets", {kAny}),
                      std::back_inserter(capture_.block_offsets));
    ReadTasks();
    while (file_.Has(absl::StrCat("collocate.", capture_.collocates.size(), ".func"))) {
      ReadCollocate();
    }
    while (file_.Has(absl::StrCat("integrate.", capture_.integrates.size(), ".compute_tau"))) {
      ReadIntegrate();
    }
  }

 private:
  int32_t Scalar(const std::string& name) const { return file_.Ints(name, {1})[0]; }

  // Checked here too, so that an error speaks of the file's names and numbers.
  std::vector<int32_t> Indices(const std::string& name, int64_t size, int64_t last) const {
    std::vector<int32_t> indices = file_.Ints(name, {size});
    for (int32_t& index : indices) {
      if (index < 1 || index > last) {
        throw BadInput(absl::StrFormat("%s[%d] is %d, outside 1..%d", name, &index - indices.data(),
                                       index, last));
      }
      --index;
    }
    return indices;
  }

  void ReadLevels() {
    const Doubles dh = file_.Reals("dh", {kAny, 3, 3});
    const int64_t n = std::ssize(dh) / 9;
    const Doubles dh_inv = file_.Reals("dh_inv", {n, 3, 3});
    capture_.levels.resize(n);
    for (int64_t i = 0; i < 9 * n; ++i) {
      capture_.levels[i / 9].dh[i / 3 % 3][i % 3] = dh[i];
      capture_.levels[i / 9].dh_inv[i / 3 % 3][i % 3] = dh_inv[i];
    }
    for (const auto& [name, field] : {std::pair{"npts_global", &rankmux_level::npts_global},
                                      {"npts_local", &rankmux_level::npts_local},
                                      {"shift_local", &rankmux_level::shift_local},
                                      {"border_width", &rankmux_level::border_width}}) {
      const std::vector<int32_t> values = file_.Ints(name, {n, 3});
      for (int64_t i = 0; i < 3 * n; ++i) (capture_.levels[i / 3].*field)[i % 3] = values[i];
    }
  }

  void ReadBasis() {
    const std::string prefix = absl::StrCat("basis.", capture_.kinds.size(), ".");
    const std::vector<int32_t> lmin = file_.Ints(prefix + "lmin", {kAny});
    const int64_t nset = std::ssize(lmin);
    Basis& basis = capture_.kinds.emplace_back();
    basis.sphi = file_.Reals(prefix + "sphi", {kAny, kAny});
    basis.zet = file_.Reals(prefix + "zet", {nset, kAny});
    basis.nsgf = static_cast<int32_t>(file_.ShapeOf(prefix + "sphi")[0]);
    basis.maxco = static_cast<int32_t>(file_.ShapeOf(prefix + "sphi")[1]);
    basis.maxpgf = static_cast<int32_t>(file_.ShapeOf(prefix + "zet")[1]);
    const auto lmax = file_.Ints(prefix + "lmax", {nset});
    const auto npgf = file_.Ints(prefix + "npgf", {nset});
    const auto nsgf = file_.Ints(prefix + "nsgf_set", {nset});
    const auto first = Indices(prefix + "first_sgf", nset, basis.nsgf + int64_t{1});
    for (int64_t s = 0; s < nset; ++s) {
      basis.sets.push_back({lmin[s], lmax[s], npgf[s], nsgf[s], first[s]});
    }
  }

  void ReadTasks() {
    const Doubles radius = file_.Reals("radius_list", {kAny});
    const int64_t n = std::ssize(radius);
    const Doubles rab = file_.Reals("rab_list", {n, 3});
    const std::vector<int32_t> mask = file_.Ints("border_mask_list", {n});
    for (int64_t i = 0; i < n; ++i) {
      capture_.tasks.push_back({.border_mask = mask[i],
                                .radius = radius[i],
                                .rab = {rab[3 * i], rab[3 * i + 1], rab[3 * i + 2]}});
    }
    int64_t sets = 0, pgfs = 0;
    for (const Basis& basis : capture_.kinds) {
      sets = std::max<int64_t>(sets, std::ssize(basis.sets));
      pgfs = std::max<int64_t>(pgfs, basis.maxpgf);
    }
    const auto read = [&](const char* name, int32_t rankmux_task::* field, int64_t last) {
      const std::vector<int32_t> indices = Indices(name, n, last);
      for (int64_t i = 0; i < n; ++i) capture_.tasks[i].*field = indices[i];
    };
    read("level_list", &rankmux_task::level, std::ssize(capture_.levels));
    read("iatom_list", &rankmux_task::iatom, std::ssize(capture_.atom_kinds));
    read("jatom_list", &rankmux_task::jatom, std::ssize(capture_.atom_kinds));
    read("iset_list", &rankmux_task::iset, sets);
    read("jset_list", &rankmux_task::jset, sets);
    read("ipgf_list", &rankmux_task::ipgf, pgfs);
    read("jpgf_list", &rankmux_task::jpgf, pgfs);
    read("block_num_list", &rankmux_task::block, std::ssize(capture_.block_offsets));
  }

  std::string Array(const std::string& name, const Safetensors::Shape& shape) {
    capture_.arrays[name] = file_.Reals(name, shape);
    return name;
  }

  std::vector<std::string> Grids(const std::string& prefix) {
    std::vector<std::string> names;
    for (const rankmux_level& level : capture_.levels) {
      const int32_t* n = level.npts_local;
      names.push_back(Array(absl::StrCat(prefix, "grid.", names.size()), {n[2], n[1], n[0]}));
    }
    return names;
  }

  void ReadCollocate() {
    const std::string prefix = absl::StrCat("collocate.", capture_.collocates.size(), ".");
    capture_.collocates.push_back(
        {Scalar(prefix + "func"), Array(prefix + "pab", {capture_.buffer_length}), Grids(prefix)});
  }

  void ReadIntegrate() {
    const std::string prefix = absl::StrCat("integrate.", capture_.integrates.size(), ".");
    RecordedIntegrate call = {Scalar(prefix + "compute_tau") != 0, Grids(prefix),
                              Array(prefix + "hab", {capture_.buffer_length})};
    if (file_.Has(prefix + "forces")) {
      call.forces = Array(prefix + "forces", {std::ssize(capture_.atom_kinds), 3});
    }
    if (file_.Has(prefix + "virial")) call.virial = Array(prefix + "virial", {3, 3});
    if (!call.forces.empty() || !call.virial.empty()) {
      call.pab = Array(prefix + "pab", {capture_.buffer_length});
    }
    capture_.integrates.push_back(std::move(call));
  }

  const Safetensors& file_;
  GridCapture& capture_;
};

}  // namespace

GridCapture ParseGridCapture(const Safetensors& file) {
  GridCapture capture;
  Reader(file, capture).ReadAll();
  return capture;
}

}  // namespace rankmux::tools
