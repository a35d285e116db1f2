// Decides what becomes of an operation: it is declined, served, or served and checked.

#include "client/cp2k/pw/operation.h"

#include <algorithm>
#include <chrono>
#include <set>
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

// What this rank has learnt. It is never destroyed, since CP2K may call hooks while it exits.
struct State {
  static State& OfThisRank() {
    static auto* state = new State();
    return *state;
  }

  std::set<std::pair<Seam, std::string>> checked;
  std::set<Seam> lost;
  bool lacks_library = false;
  bool has_served = false;
  bool is_checking = false;  // CP2K's routine is repeating a call.
};

// What each rank tells the others before anything is staged.
struct Profile {
  int32_t threads, ranks_on_node;
  int32_t wants_check;
  int32_t has_waves;  // The leader's daemon has the grid's table.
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

class Performance {
 public:
  Performance(Operation& operation, int leader)
      : operation_(operation), group_(operation.kind(), operation.grid.communicator, leader) {}

  // Returns why CP2K's routine has yet to run, if it has.
  std::optional<Reason> Run(Outcome& outcome) {
    const char* engine = operation_.kind() == Kind::kXc ? "xc" : "pw";
    const std::vector<Profile> ranks =
        group_.Survey<Profile>(engine, [&](Profile& own) { return Describe(own); });
    if (group_.failure()) return group_.failure();
    if (ModeOf(operation_.kind()) == "auto" && !CostsOf(ranks).Pays()) return Reason::kTooSmall;

    const bool repeats = IsVerifying() || std::ranges::any_of(ranks, &Profile::wants_check);
    RemoteOperation remote(operation_, group_, ranks[0].has_waves != 0, repeats);
    const Results results = remote.Run();
    state_.lacks_library |= group_.failure() == Reason::kNoLibrary;
    if (group_.failure()) return group_.failure();

    state_.has_served = true;
    repeats ? Check(results) : Deliver(results);
    outcome = {!state_.lost.contains(operation_.seam), remote.has_outputs_on_device()};
    return std::nullopt;
  }

 private:
  std::optional<Reason> Describe(Profile& own) const {
    if (state_.lost.contains(operation_.seam)) return Reason::kDiffers;
    if (state_.lacks_library) return Reason::kNoLibrary;
    if (operation_.inputs.size() + operation_.outputs.size() > Operation::kMaxParts ||
        !std::ranges::all_of(operation_.inputs, &Part::is_valid) ||
        !std::ranges::all_of(operation_.outputs, &Part::is_valid)) {
      return Reason::kUnsupported;
    }
    own = {NumThreads(), RanksOnNode(), !state_.checked.contains(configuration_),
           FindWaveTable(operation_.grid) != 0};
    return std::nullopt;
  }

  Costs CostsOf(const std::vector<Profile>& ranks) const {
    return {static_cast<double>(operation_.grid.points),
            operation_.ffts,
            operation_.grids,
            static_cast<double>(ranks.size()),
            static_cast<double>(ranks[0].threads),
            static_cast<double>(ranks[0].ranks_on_node)};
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
    if (comparison.is_wrong) state_.lost.insert(operation_.seam);
  }

  Operation& operation_;
  GroupCall group_;
  State& state_ = State::OfThisRank();
  const std::pair<Seam, std::string> configuration_ = {
      operation_.seam, operation_.configuration + (operation_.grid.is_half_space ? " half" : "")};
};

std::optional<Reason> TryServing(Operation& operation, Outcome& outcome) {
  if (ModeOf(operation.kind()) == "auto" && IsTiny(operation.grid.points)) return Reason::kTooSmall;
  const std::optional<int> leader = LeaderOf(operation.grid.communicator);
  return leader ? Performance(operation, *leader).Run(outcome) : Reason::kOtherRanks;
}

}  // namespace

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
