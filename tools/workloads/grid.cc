// Captures hold the arguments as CP2K passed them, so most of their indices start at one.

#include "tools/workloads/grid.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "capture/safetensors.h"
#include "tools/common/bad_input.h"

namespace rankmux::tools {
namespace {

using capture::kAny;
using capture::Safetensors;

class Reader {
 public:
  Reader(const Safetensors& file, GridCapture& capture) : file_(file), capture_(capture) {}

  void ReadTaskList() {
    capture_.orthorhombic = Scalar("orthorhombic") != 0;
    capture_.buffer_length = Scalar("buffer_length");
    if (capture_.buffer_length < 0) throw BadInput("buffer_length is negative");
    ReadLevels();
    while (file_.Has(absl::StrCat("basis.", capture_.kinds.size(), ".sphi"))) ReadBasis();
    capture_.atom_kinds = Indices("atom_kinds", kAny, std::ssize(capture_.kinds));
    capture_.atom_positions =
        file_.Read<double>("atom_positions", {std::ssize(capture_.atom_kinds), 3});
    std::ranges::copy(file_.Read<int32_t>("block_offsets", {kAny}),
                      std::back_inserter(capture_.block_offsets));
    ReadTasks();
  }

  void ReadCall(const capture::Request& request) {
    if (request.type == "collocate") return ReadCollocate(request.prefix);
    if (request.type == "integrate") return ReadIntegrate(request.prefix);
    throw BadInput("it has a request " + request.type + ", which is no call on a task list");
  }

 private:
  int32_t Scalar(const std::string& name) const { return file_.Read<int32_t>(name, {1})[0]; }

  // Converts them to count from zero. The daemon checks them too, but its error would not use the
  // file's names and numbers.
  std::vector<int32_t> Indices(const std::string& name, int64_t size, int64_t last) const {
    std::vector<int32_t> indices = file_.Read<int32_t>(name, {size});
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
    const Doubles dh = file_.Read<double>("dh", {kAny, 3, 3});
    const int64_t n = std::ssize(dh) / 9;
    const Doubles dh_inv = file_.Read<double>("dh_inv", {n, 3, 3});
    capture_.levels.resize(n);
    for (int64_t i = 0; i < 9 * n; ++i) {
      capture_.levels[i / 9].dh[i / 3 % 3][i % 3] = dh[i];
      capture_.levels[i / 9].dh_inv[i / 3 % 3][i % 3] = dh_inv[i];
    }
    for (const auto& [name, field] : {std::pair{"npts_global", &rankmux_level::npts_global},
                                      {"npts_local", &rankmux_level::npts_local},
                                      {"shift_local", &rankmux_level::shift_local},
                                      {"border_width", &rankmux_level::border_width}}) {
      const std::vector<int32_t> values = file_.Read<int32_t>(name, {n, 3});
      for (int64_t i = 0; i < 3 * n; ++i) (capture_.levels[i / 3].*field)[i % 3] = values[i];
    }
  }

  void ReadBasis() {
    const std::string prefix = absl::StrCat("basis.", capture_.kinds.size(), ".");
    const std::vector<int32_t> lmin = file_.Read<int32_t>(prefix + "lmin", {kAny});
    const int64_t nset = std::ssize(lmin);
    Basis& basis = capture_.kinds.emplace_back();
    basis.sphi = file_.Read<double>(prefix + "sphi", {kAny, kAny});
    basis.zet = file_.Read<double>(prefix + "zet", {nset, kAny});
    basis.nsgf = static_cast<int32_t>(file_.ShapeOf(prefix + "sphi")[0]);
    basis.maxco = static_cast<int32_t>(file_.ShapeOf(prefix + "sphi")[1]);
    basis.maxpgf = static_cast<int32_t>(file_.ShapeOf(prefix + "zet")[1]);
    const auto lmax = file_.Read<int32_t>(prefix + "lmax", {nset});
    const auto npgf = file_.Read<int32_t>(prefix + "npgf", {nset});
    const auto nsgf = file_.Read<int32_t>(prefix + "nsgf_set", {nset});
    const auto first = Indices(prefix + "first_sgf", nset, basis.nsgf + int64_t{1});
    for (int64_t s = 0; s < nset; ++s) {
      basis.sets.push_back({lmin[s], lmax[s], npgf[s], nsgf[s], first[s]});
    }
  }

  void ReadTasks() {
    const Doubles radius = file_.Read<double>("radius_list", {kAny});
    const int64_t n = std::ssize(radius);
    const Doubles rab = file_.Read<double>("rab_list", {n, 3});
    const std::vector<int32_t> mask = file_.Read<int32_t>("border_mask_list", {n});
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

  std::string Array(const std::string& name, const capture::Shape& shape) {
    capture_.arrays[name] = file_.Read<double>(name, shape);
    return name;
  }

  std::vector<std::string> Grids(const std::string& prefix) {
    std::vector<std::string> names;
    for (const rankmux_level& level : capture_.levels) {
      const int32_t* n = level.npts_local;
      names.push_back(Array(absl::StrCat(prefix, "grid.", names.size()), {n[2], n[1], n[0]}));
    }
    if (const std::string extra = absl::StrCat(prefix, "grid.", names.size()); file_.Has(extra))
      throw BadInput(absl::StrCat("it has ", extra, ", and only ", names.size(), " levels"));
    return names;
  }

  void ReadCollocate(const std::string& prefix) {
    capture_.collocates.push_back(
        {Scalar(prefix + "func"), Array(prefix + "pab", {capture_.buffer_length}), Grids(prefix)});
  }

  void ReadIntegrate(const std::string& prefix) {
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

GridCapture AsGridCapture(const CaptureFile& file) {
  file.Expect("grid", "create_task_list");
  if (file.capture == nullptr) return ParseTaskFile(file.task_file);
  GridCapture grid;
  Reader reader(file.capture->arrays(), grid);
  reader.ReadTaskList();
  for (const capture::Request& call : std::span(file.capture->requests()).subspan(1))
    reader.ReadCall(call);
  grid.encode = EncoderOf(file.capture);
  return grid;
}

TaskList CreateTaskList(const Client& client, const GridCapture& capture,
                        const rankmux_task* tasks) {
  std::vector<rankmux_basis> kinds;
  kinds.reserve(capture.kinds.size());
  for (const Basis& basis : capture.kinds) {
    kinds.push_back({static_cast<int32_t>(basis.sets.size()), basis.nsgf, basis.maxco, basis.maxpgf,
                     basis.sets.data(), basis.sphi.data(), basis.zet.data()});
  }
  return client.CreateTaskList({.orthorhombic = capture.orthorhombic ? 1 : 0,
                                .nlevels = capture.levels.size(),
                                .nkinds = kinds.size(),
                                .natoms = capture.atom_kinds.size(),
                                .nblocks = capture.block_offsets.size(),
                                .ntasks = capture.tasks.size(),
                                .levels = capture.levels.data(),
                                .kinds = kinds.data(),
                                .atom_positions = capture.atom_positions.data(),
                                .atom_kinds = capture.atom_kinds.data(),
                                .block_offsets = capture.block_offsets.data(),
                                .tasks = tasks != nullptr ? tasks : capture.tasks.data()});
}

GridCapture TinyCapture(int tasks) {
  return {.orthorhombic = true,
          .buffer_length = 1,
          .levels = {{.npts_global = {8, 8, 8},
                      .npts_local = {8, 8, 8},
                      .dh = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                      .dh_inv = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}},
          .kinds = {{1, 1, 1, {{.npgf = 1, .nsgf = 1}}, {1}, {1}}},
          .atom_positions = {4, 4, 4},
          .atom_kinds = {0},
          .block_offsets = {0},
          .tasks = std::vector<rankmux_task>(tasks, {.radius = 2})};
}

}  // namespace rankmux::tools
