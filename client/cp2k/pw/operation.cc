// Decides what becomes of an operation: it is declined, served, or served and checked.

#include "client/cp2k/pw/operation.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "client/cp2k/accounts.h"
#include "client/cp2k/groups/group_call.h"
#include "client/cp2k/groups/roster.h"
#include "client/cp2k/pw/costs.h"
#include "client/cp2k/pw/remote_operation.h"
#include "client/cp2k/pw/wave_tables.h"
#include "client/cp2k/threads.h"

namespace rankmux::cp2k::pw {
namespace {

// All that the costs of an operation depend on: the id of its grid, its configuration, and its
// work.
using Size = std::tuple<int, std::pair<Seam, std::string>, double, double>;

// What this rank has learnt. It is never destroyed, since CP2K may call hooks while it exits.
struct State {
  static State& OfThisRank() {
    static auto* state = new State();
    return *state;
  }

  std::set<std::pair<Seam, std::string>> checked;
  std::set<Seam> differing;
  std::map<Size, Reason> declined;  // Not worth sending. They need no second survey.
  bool lacks_library = false;
  bool has_served = false;
  bool is_checking = false;  // CP2K's routine is repeating a call.
};

// What each rank tells the others before anything is staged.
struct Profile {
  int32_t wants_check;
  int32_t has_waves;  // Its daemon has the grid's table.
};

Comparison CompareValues(const Operation& operation, const Results& ours) {
  constexpr double kTolerance = 1e-12;  // Of the largest input or output.
  struct Extremes {
    double difference, value;
  } own = {}, all = {};
  for (size_t i = 0; i < ours.outputs.size(); ++i) {
    const std::span<const double> cp2ks = operation.outputs[i].values;
    own.difference = std::max(own.difference, LargestDifference(ours.outputs[i], cp2ks));
    own.value = std::max(own.value, LargestOf(cp2ks));
  }
  for (const Part& input : operation.inputs)
    own.value = std::max(own.value, LargestOf(input.values));
  for (const Extremes& rank : operation.grid.communicator.AllGather(own))
    all = {std::max(all.difference, rank.difference), std::max(all.value, rank.value)};
  return {all.difference / std::max(1.0, all.value), all.difference > kTolerance * all.value};
}

class Execution {
 public:
  explicit Execution(Operation& operation)
      : operation_(operation), steps_(operation.kind(), operation.grid.communicator) {}

  // Returns why the call is left to CP2K, if it is.
  std::optional<Reason> Run(Outcome& outcome) {
    if (const auto known = state_.declined.find(size_); known != state_.declined.end())
      return known->second;
    const char* engine = operation_.kind() == Kind::kXc ? "xc" : "pw";
    const std::vector<Profile> ranks =
        steps_.Survey<Profile>(engine, [&](Profile& own) { return Describe(own); });
    if (steps_.failure()) return steps_.failure();
    const Way way = Choose();
    if (way == Way::kNone)
      return state_.declined[size_] =
                 steps_.teams().spans_nodes() ? Reason::kSeveralNodes : Reason::kTooSmall;

    const bool repeats = IsVerifying() || std::ranges::any_of(ranks, &Profile::wants_check);
    bool has_waves = true;
    for (int team = 0; team < steps_.teams().size(); ++team)
      has_waves &= ranks[steps_.teams()[team].leader].has_waves != 0;
    RemoteOperation remote(operation_, steps_, has_waves, repeats);
    const Results results = way == Way::kPointwise ? operation_.pointwise(steps_) : remote.Run();
    state_.lacks_library |= steps_.failure() == Reason::kNoLibrary;
    if (steps_.failure()) return steps_.failure();

    state_.has_served = true;
    repeats ? Check(results) : Deliver(results);
    outcome = {!state_.differing.contains(operation_.seam), remote.has_outputs_on_device()};
    return std::nullopt;
  }

 private:
  enum class Way : uint8_t { kNone, kWholeGrids, kPointwise };

  std::optional<Reason> Describe(Profile& own) const {
    if (state_.differing.contains(operation_.seam)) return Reason::kDiffers;
    if (state_.lacks_library) return Reason::kNoLibrary;
    if (operation_.inputs.size() + operation_.outputs.size() > Operation::kMaxParts ||
        !std::ranges::all_of(operation_.inputs, &Part::is_valid) ||
        !std::ranges::all_of(operation_.outputs, &Part::is_valid)) {
      return Reason::kUnsupported;
    }
    own = {!state_.checked.contains(configuration_), FindWaveTable(operation_.grid) != 0};
    return std::nullopt;
  }

  Way Choose() const {
    constexpr size_t kMostBoxes = 2400;  // So many fit one request.
    const Costs costs = {steps_.machine(),          static_cast<double>(operation_.grid.points),
                         operation_.ffts,           operation_.grids,
                         GatheredGrids(),           operation_.pointwise_seconds,
                         operation_.pointwise_grids};
    const bool is_auto = ModeOf(operation_.kind()) == "auto";
    const double saved = costs.Cp2kSeconds() - costs.ServedSeconds();
    if (!steps_.teams().spans_nodes()) return !is_auto || saved > 0 ? Way::kWholeGrids : Way::kNone;

    const size_t boxes =
        operation_.inputs.size() * steps_.communicator().size() +
        operation_.outputs.size() * std::min(steps_.communicator().size(), kMostRanksOnNode);
    const bool fits = steps_.teams().size() <= kMostNodesForWholeGrids && boxes <= kMostBoxes &&
                      ModeOf(Kind::kPw) != "none";
    const double saved_pointwise = operation_.pointwise ? costs.PointwiseSavedSeconds() : 0;
    if (fits && (!is_auto || saved > std::max(0.0, saved_pointwise))) return Way::kWholeGrids;
    return operation_.pointwise && (!is_auto || saved_pointwise > 0) ? Way::kPointwise : Way::kNone;
  }

  // Levels go between nodes twice: to be added up, and as sums.
  double GatheredGrids() const {
    double points = 0;
    for (const Part& input : operation_.inputs)
      points += (input.is_real ? 1.0 : 2.0) * input.npts[0] * input.npts[1] * input.npts[2];
    return (operation_.seam == Seam::kDensity ? 2 : 1) * points /
           static_cast<double>(operation_.grid.points);
  }

  void Deliver(const Results& results) const {
    if (operation_.deliver) return operation_.deliver(results);
    for (size_t i = 0; i < results.outputs.size(); ++i)
      CopyValues(results.outputs[i], operation_.outputs[i].values);
  }

  // CP2K gets its own result.
  void Check(const Results& results) {
    const bool was_checking = std::exchange(state_.is_checking, true);
    operation_.run_original();
    state_.is_checking = was_checking;
    const Comparison comparison =
        operation_.compare ? operation_.compare(results) : CompareValues(operation_, results);
    Report(operation_.kind(), comparison, "CP2K does all such calls itself");
    state_.checked.insert(configuration_);
    if (comparison.is_wrong) state_.differing.insert(operation_.seam);
  }

  Operation& operation_;
  GroupCall steps_;
  State& state_ = State::OfThisRank();
  const std::pair<Seam, std::string> configuration_ = {
      operation_.seam, operation_.configuration + (operation_.grid.is_half_space ? " half" : "")};
  const Size size_ = {operation_.grid.id, configuration_, operation_.ffts, operation_.grids};
};

std::optional<Reason> TryServing(Operation& operation, Outcome& outcome) {
  if (ModeOf(operation.kind()) == "auto" && IsTiny(operation.grid.points)) return Reason::kTooSmall;
  return IsInReach(operation.grid.communicator) ? Execution(operation).Run(outcome)
                                                : Reason::kOtherRanks;
}

}  // namespace

Totals Totals::Of(const client::Reply& reply) {
  const rankmux_v1_XcResult* result = rankmux_v1_Reply_xc(reply.get());
  if (result == nullptr) return {};
  Totals totals = {rankmux_v1_XcResult_energy(result)};
  size_t count = 0;
  const double* virial = rankmux_v1_XcResult_virial(result, &count);
  std::copy_n(virial, std::min(count, totals.virial.size()), totals.virial.begin());
  return totals;
}

Outcome Perform(Operation operation) {
  if (IsInParallelRegion()) {
    Decline(operation.kind(), operation.run_original);
    return {};
  }

  // What CP2K's routine calls during a check is left to CP2K. Only a first call's FFTs are served:
  // they have checks of their own, and are most of its time.
  const bool is_fft = operation.seam == Seam::kForward || operation.seam == Seam::kBackward;
  if (State::OfThisRank().is_checking && (IsVerifying() || !is_fft)) {
    operation.run_original();
    return {};
  }

  const auto start = std::chrono::steady_clock::now();
  Outcome outcome;
  const bool is_counted = !State::OfThisRank().is_checking;
  if (const std::optional<Reason> reason = TryServing(operation, outcome)) {
    if (is_counted) CountDeclinedOrStop(operation.kind(), *reason);
    operation.run_original();
  } else if (is_counted) {
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    CountServed(operation.kind(), 1, seconds.count());
  }
  return outcome;
}

void Decline(Kind kind, const std::function<void()>& run_original) {
  if (!State::OfThisRank().is_checking) CountDeclinedOrStop(kind, Reason::kUnsupported);
  run_original();
}

bool HasServed() { return State::OfThisRank().has_served; }

}  // namespace rankmux::cp2k::pw
