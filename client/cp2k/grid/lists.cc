// A list lives in the daemon. CP2K's own is made from the same arguments only when a call falls
// back to it. Every call overwrites its outputs, so one that failed halfway can simply be redone.

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "client/calls/grid.h"
#include "client/cp2k/accounts.h"
#include "client/cp2k/grid/device_levels.h"
#include "client/cp2k/grid/list_arguments.h"
#include "client/cp2k/grid/recorder.h"
#include "client/cp2k/grid/seam.h"
#include "client/cp2k/session.h"
#include "client/cp2k/verification.h"

namespace rankmux::cp2k {
namespace {

// In a release that is newer than the shim, CP2K repeats the first call of each sort as a check.
struct FirstCalls {
  bool are_checked = false;
  bool have_differed = false;
  std::set<int> sorts;  // Those that have come.
} first_calls;

class ServedList {
 public:
  explicit ServedList(ListArguments arguments)
      : arguments_(std::move(arguments)), recorder_(GridRecorder::IfWanted(arguments_)) {
    creation_ = TryDaemon(
        Kind::kGrid, [&](const Client& client) { resident_ = arguments_.CreateInDaemon(client); });
    Count(Kind::kGrid, creation_);
  }

  void* Original() {
    if (original_ == nullptr) original_.reset(arguments_.CreateInCp2k());
    return original_.get();
  }

  GridRecorder* recorder() const { return recorder_.get(); }

  // False if CP2K has to do the call.
  bool TryResident(const std::function<void(const TaskList&)>& call) const {
    if (first_calls.have_differed) return Count(Kind::kGrid, {Reason::kDiffers});
    return Count(Kind::kGrid, resident_
                                  ? TryDaemon(Kind::kGrid, [&](const Client&) { call(*resident_); })
                                  : creation_);
  }

  // The same for a call whose levels are on the device. Its failure counts for nothing, since it is
  // then done again with CP2K's buffers.
  bool TryWithDeviceLevels(const std::function<void(rankmux_client*, uint64_t list)>& call) const {
    if (!resident_) {
      DeviceLevels::OfThisRank().Allow(false);  // Or every step would try in vain.
      return false;
    }
    const Attempt attempt = TryDaemon(
        Kind::kPw, [&](const Client& client) { call(client.get(), resident_->handle()); });
    return attempt && Count(Kind::kGrid, attempt);
  }

  bool has_tasks() const { return arguments_.ntasks() > 0; }

  DeviceLevels::Size finest_size() const {
    return {arguments_.npts_global[0], arguments_.npts_global[1], arguments_.npts_global[2]};
  }

  // REQUIRES: has_tasks().
  DeviceLevels::Grids LevelsIn(Buffer* const* grids) const {
    DeviceLevels::Grids levels;
    for (size_t level = 0; std::cmp_less(level, arguments_.nlevels); ++level) {
      const int* npts = &arguments_.npts_local[3 * level];
      levels.emplace_back(grids[level]->host, int64_t{npts[0]} * npts[1] * npts[2]);
    }
    return levels;
  }

 private:
  const ListArguments arguments_;
  const std::unique_ptr<GridRecorder> recorder_;
  Attempt creation_;
  std::optional<TaskList> resident_;  // Empty if that has failed.
  std::unique_ptr<void, FreeList*> original_{nullptr, original::free_list.get()};
};

auto& ServedLists() {
  static auto* lists = new std::unordered_map<void*, std::unique_ptr<ServedList>>();
  return *lists;
}

template <class T>
std::vector<T> Copy(const T* data, int64_t size) {
  return {data, data + (data != nullptr ? size : 0)};  // An empty list has null arrays.
}

std::span<double> Span(const Buffer* buffer) { return {buffer->host, buffer->length()}; }

// Lets CP2K do a call unless the daemon has, and even then if it is to be checked. CP2K's results
// stay. `sort` is the func of a collocate, which is at least 100, or the flags of an integrate.
void Complete(bool is_served, int sort, const std::vector<std::span<double>>& outputs,
              const std::function<void()>& call_original) {
  constexpr double kTolerance = 1e-10;
  if (!is_served) return call_original();
  const bool is_first = first_calls.are_checked && first_calls.sorts.insert(sort).second;
  if (!is_first && !IsVerifying()) return;
  std::vector<std::vector<double>> ours;
  ours.reserve(outputs.size());
  for (const std::span<double> output : outputs) ours.emplace_back(output.begin(), output.end());
  call_original();
  double difference = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    difference = std::max(
        difference, LargestDifference(ours[i], outputs[i]) / std::max(1.0, LargestOf(outputs[i])));
  }
  if (is_first && difference > kTolerance) {
    first_calls.have_differed = true;
    DeviceLevels::OfThisRank().Allow(false);
  }
  Report(Kind::kGrid, {difference, difference > kTolerance}, "the run goes on with CP2K's");
}

void CollocateOnHost(ServedList& served, int func, const Buffer* pab,
                     std::span<Buffer* const> grids) {
  CollocateArgs args = {func, Span(pab)};
  for (const Buffer* grid : grids) args.grids.push_back(Span(grid));
  Complete(served.TryResident([&](const TaskList& resident) { resident.Collocate(args); }), func,
           args.grids, [&] {
             original::collocate(served.Original(), func, static_cast<int>(grids.size()), pab,
                                 grids.data());
           });
}

void IntegrateDeviceLevels(const ServedList& served, const IntegrateArgs& args) {
  DeviceLevels& device = DeviceLevels::OfThisRank();
  const bool is_done = served.TryWithDeviceLevels([&](rankmux_client* client, uint64_t handle) {
    client::IntegrateFrom(client,
                          {.list = handle,
                           .compute_tau = args.compute_tau ? 1 : 0,
                           .hab = {args.hab.data(), args.hab.size()},
                           .pab = {args.pab.data(), args.pab.size()},
                           .forces = {args.forces.data(), args.forces.size()},
                           .virial = {args.virial.data(), args.virial.size()}},
                          device.handle());
  });
  if (!is_done) device.Fail();
}

}  // namespace

void CreateServedList(bool orthorhombic, int ntasks, int nlevels, int natoms, int nkinds,
                      int nblocks, const int* block_offsets, const double* atom_positions,
                      const int* atom_kinds, const BasisSet* const* basis_sets, const int* level,
                      const int* iatom, const int* jatom, const int* iset, const int* jset,
                      const int* ipgf, const int* jpgf, const int* border_mask,
                      const int* block_num, const double* radius, const double* rab,
                      const int* npts_global, const int* npts_local, const int* shift_local,
                      const int* border_width, const double* dh, const double* dh_inv,
                      void** list) {
  if (*list != nullptr) FreeServedList(*list);
  auto made = std::make_unique<ServedList>(ListArguments{orthorhombic,
                                                         nlevels,
                                                         Copy(block_offsets, nblocks),
                                                         Copy(atom_positions, 3L * natoms),
                                                         Copy(atom_kinds, natoms),
                                                         Copy(basis_sets, nkinds),
                                                         Copy(level, ntasks),
                                                         Copy(iatom, ntasks),
                                                         Copy(jatom, ntasks),
                                                         Copy(iset, ntasks),
                                                         Copy(jset, ntasks),
                                                         Copy(ipgf, ntasks),
                                                         Copy(jpgf, ntasks),
                                                         Copy(border_mask, ntasks),
                                                         Copy(block_num, ntasks),
                                                         Copy(radius, ntasks),
                                                         Copy(rab, 3L * ntasks),
                                                         Copy(npts_global, 3L * nlevels),
                                                         Copy(npts_local, 3L * nlevels),
                                                         Copy(shift_local, 3L * nlevels),
                                                         Copy(border_width, 3L * nlevels),
                                                         Copy(dh, 9L * nlevels),
                                                         Copy(dh_inv, 9L * nlevels)});
  *list = made.get();
  ServedLists().emplace(*list, std::move(made));
}

void CheckFirstGridCalls() { first_calls.are_checked = true; }

void FreeServedList(void* list) {
  if (ServedLists().extract(list).empty()) original::free_list(list);
}

void CollocateServedList(void* list, int func, int nlevels, const Buffer* pab,
                         Buffer* const* grids) {
  auto& served = *static_cast<ServedList*>(list);
  if (GridRecorder* recorder = served.recorder())
    recorder->AddCollocate(served.Original(), func, *pab);
  const auto on_host = [&served, func, pab, buffers = std::vector(grids, grids + nlevels)] {
    CollocateOnHost(served, func, pab, buffers);
  };
  DeviceLevels& device = DeviceLevels::OfThisRank();
  if (!served.has_tasks() || !device.IsExpected(served.finest_size())) return on_host();

  const bool is_held = served.TryWithDeviceLevels([&](rankmux_client* client, uint64_t handle) {
    device.HoldDensity(served.LevelsIn(grids), on_host);
    client::CollocateInto(client, {.list = handle, .func = func, .pab = {pab->host, pab->length()}},
                          device.handle());
  });
  if (is_held) return;
  device.Discard();
  on_host();
}

void IntegrateServedList(void* list, bool compute_tau, int natoms, int nlevels, const Buffer* pab,
                         Buffer* const* grids, Buffer* hab, double* forces, double* virial) {
  auto& served = *static_cast<ServedList*>(list);
  if (GridRecorder* recorder = served.recorder()) {
    recorder->AddIntegrate(served.Original(), {compute_tau, forces != nullptr, virial != nullptr},
                           pab, grids);
  }
  IntegrateArgs args = {.compute_tau = compute_tau, .hab = Span(hab)};
  for (const Buffer* grid : std::span(grids, nlevels)) args.grids.emplace_back(Span(grid));
  if (forces != nullptr) args.forces = {forces, size_t{3} * natoms};
  if (virial != nullptr) args.virial = {virial, 9};
  if (forces != nullptr || virial != nullptr)
    args.pab = Span(pab);  // Otherwise CP2K has not set it.
  if (served.has_tasks() && DeviceLevels::OfThisRank().Holds(served.LevelsIn(grids)))
    return IntegrateDeviceLevels(served, args);
  const int sort =
      (compute_tau ? 1 : 0) + (forces != nullptr ? 2 : 0) + (virial != nullptr ? 4 : 0);
  Complete(served.TryResident([&](const TaskList& resident) { resident.Integrate(args); }), sort,
           {args.hab, args.forces, args.virial}, [&] {
             original::integrate(served.Original(), compute_tau, natoms, nlevels, pab, grids, hab,
                                 forces, virial);
           });
}

}  // namespace rankmux::cp2k
