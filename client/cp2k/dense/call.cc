// Decides what becomes of a call: it is declined, served, or served and checked.
//
// Several subgroups may each solve the same problem, and expect the same bits. Their earlier calls
// differ, though. So whether a subgroup gets the daemon's result or CP2K's depends only on the call
// itself, and on calls that all ranks have made together.

#include "client/cp2k/dense/call.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "client/cp2k/accounts.h"
#include "client/cp2k/dense/check.h"
#include "client/cp2k/dense/costs.h"
#include "client/cp2k/dense/rehearsal.h"
#include "client/cp2k/dense/remote_call.h"
#include "client/cp2k/groups/roster.h"

namespace rankmux::cp2k::dense {
namespace {

// What this rank has learnt. It is never destroyed, since CP2K may call hooks while it exits.
struct State {
  static State& OfThisRank() {
    static auto* state = new State();
    return *state;
  }

  std::set<std::string> checked;                          // Configurations.
  std::set<std::string_view> differing, without_library;  // Names of routines that are given up.
  double savings = 0;  // The seconds that serving all calls so far of the whole world would save.
  bool expects_replicas = false;
};

// What each rank tells the others before anything is staged.
struct Profile {
  int64_t wants_check;
};

std::string ConfigurationOf(const Call& call) {
  std::string text(call.name);
  for (const Matrix* matrix : {&call.a, &call.b, &call.c})
    text += std::to_string(100 * matrix->form + 10 * matrix->op + (matrix->is_lower ? 1 : 0)) + " ";
  return text + (call.is_on_right ? "right" : "") + (call.reads_c() ? "c" : "");
}

class Execution {
 public:
  Execution(const Call& call, const std::function<void()>& run_original,
            const Communicator& communicator)
      : call_(call),
        run_original_(run_original),
        communicator_(communicator),
        steps_(Kind::kDense, communicator) {}

  // Returns why the call is left to CP2K, if it is.
  std::optional<Reason> Run() {
    const std::vector<Profile> ranks =
        steps_.Survey<Profile>("dense", [&](Profile& own) { return Describe(own); });
    if (steps_.teams().spans_nodes()) return Reason::kSeveralNodes;
    if (steps_.failure()) return steps_.failure();
    const Costs costs = {call_, steps_.machine()};
    if (ModeOf(Kind::kDense) == "auto" && !Pays(costs)) {
      if (state_.savings >= kSavingsToLoad && state_.savings < kSavingsToSend && steps_.is_leader())
        Rehearse();
      return Reason::kTooSmall;
    }

    const std::optional<Results> ours = CallDaemon(call_, communicator_, steps_);
    if (steps_.failure() == Reason::kNoLibrary) state_.without_library.insert(call_.name);
    if (!ours) return steps_.failure().value_or(Reason::kNoSolution);
    if (IsVerifying() || std::ranges::any_of(ranks, &Profile::wants_check)) {
      const bool repeats = IsVerifying() || (!is_subgroup_ && !costs.IsTooSlowToRepeat());
      if (const std::optional<Reason> reason = Check(*ours, repeats)) return reason;
    }
    if (has_run_original_) return std::nullopt;
    ours->c.CopyTo(call_.c);
    std::ranges::copy(ours->eigenvalues, call_.eigenvalues.begin());
    return std::nullopt;
  }

  bool has_run_original() const { return has_run_original_; }

 private:
  // Also adds the call to `savings`.
  bool Pays(const Costs& costs) const {
    const double saved = costs.SavedSeconds();
    if (saved <= 0) return false;
    if (!is_subgroup_) state_.savings += saved;
    return state_.savings >= kSavingsToSend ||
           (is_subgroup_ && saved * kExpectedCalls >= kLoadingSeconds);
  }

  std::optional<Reason> Describe(Profile& own) const {
    if (state_.expects_replicas && is_subgroup_ && call_.is_eigenproblem() && call_.c.width == 1)
      return Reason::kUnsupported;
    if (state_.differing.contains(call_.name)) return Reason::kDiffers;
    if (state_.without_library.contains(call_.name)) return Reason::kNoLibrary;
    for (const Matrix* matrix : {&call_.a, &call_.b, &call_.c}) {
      if (matrix->local_values() > 0 && matrix->pitch < matrix->local_rows())
        return Reason::kUnsupported;
    }
    if (call_.c.rows.owners * call_.c.columns.owners != communicator_.size())
      return Reason::kUnsupported;
    own = {!state_.checked.contains(configuration_)};
    return std::nullopt;
  }

  // If it `repeats` the call, CP2K gets the original's result.
  std::optional<Reason> Check(const Results& ours, bool repeats) {
    Inspection inspection(call_, communicator_, /*copies_inputs=*/repeats);
    if (!inspection.has_memory()) return Reason::kNoMemory;
    if (repeats) run_original_();
    has_run_original_ = repeats;
    const Comparison comparison =
        repeats ? inspection.CompareWithOriginal(ours) : inspection.Judge(ours);
    Report(Kind::kDense, comparison, "CP2K does all such calls itself");
    state_.checked.insert(configuration_);
    if (comparison.is_wrong) state_.differing.insert(call_.name);
    return comparison.is_wrong && !repeats ? std::optional(Reason::kDiffers) : std::nullopt;
  }

  const Call& call_;
  const std::function<void()>& run_original_;
  const Communicator& communicator_;
  const bool is_subgroup_ = communicator_.size() < WorldSize();
  GroupCall steps_;
  State& state_ = State::OfThisRank();
  const std::string configuration_ = ConfigurationOf(call_);
  bool has_run_original_ = false;
};

std::optional<Reason> TryServing(const Call& call, const std::function<void()>& run_original,
                                 bool& has_run_original) {
  if (ModeOf(Kind::kDense) == "auto" && Costs::IsTiny(call)) return Reason::kTooSmall;
  const std::optional<Communicator> communicator =
      call.context == Call::kAlone ? Communicator::Alone() : Communicator::OfBlacs(call.context);
  if (!communicator) return Reason::kUnsupported;
  if (!IsInReach(*communicator)) return Reason::kOtherRanks;
  Execution execution(call, run_original, *communicator);
  const std::optional<Reason> reason = execution.Run();
  has_run_original = execution.has_run_original();
  return reason;
}

}  // namespace

void ExpectReplicatedEigenproblems() { State::OfThisRank().expects_replicas = true; }

bool Perform(const Call& call, const std::function<void()>& run_original) {
  const auto start = std::chrono::steady_clock::now();
  bool has_run_original = false;
  if (const std::optional<Reason> reason = TryServing(call, run_original, has_run_original)) {
    CountDeclinedOrStop(Kind::kDense, *reason);
    run_original();
    return true;
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  CountServed(Kind::kDense, 1, seconds.count());
  return has_run_original;
}

}  // namespace rankmux::cp2k::dense
