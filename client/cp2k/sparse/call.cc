// Decides what becomes of a product: it is declined, served, or served and checked.

#include "client/cp2k/sparse/call.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/environment.h"
#include "client/cp2k/accounts.h"
#include "client/cp2k/groups/roster.h"
#include "client/cp2k/recording.h"
#include "client/cp2k/sparse/check.h"
#include "client/cp2k/sparse/costs.h"
#include "client/cp2k/sparse/recorder.h"
#include "client/cp2k/sparse/remote_product.h"

namespace rankmux::cp2k::sparse {
namespace {

// What this rank has learnt of one library.
struct State {
  static State& In(Kind kind) {
    static auto* states = new std::map<Kind, State>();
    return (*states)[kind];
  }

  std::set<uint32_t> checked;  // Configurations.
  bool has_differed = false;
};

// What each rank tells the others before anything is staged.
struct Profile {
  uint64_t a_values, b_values, c_values;
  double panel_bytes;
  Position position;
  int16_t is_listed, wants_check;
  int32_t wants_recording;
};

double ElementsOf(std::span<const int32_t> sizes) {
  return static_cast<double>(std::reduce(sizes.begin(), sizes.end(), int64_t{0}));
}

double PanelBytes() {
  static const double kChosen =
      std::strtod(GetEnv("RANKMUX_PANEL_BYTES").value_or("").c_str(), nullptr);
  return kChosen >= 1 ? kChosen : 16 << 20;
}

Position PositionIn(const Matrix& c) {
  const auto owns = [](const Distribution& axis) {
    return std::ranges::find(axis.owners, axis.own) != axis.owners.end();
  };
  return owns(c.rows) && owns(c.columns) ? Position{c.rows.own, c.columns.own} : Position{-1, -1};
}

Spread SpreadOf(const Teams& teams, std::span<const Position> positions) {
  if (teams.size() == 1) return {};
  std::vector<int> ranks(positions.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  const Coverage all(ranks, positions);
  const auto widen = [&](Spread::Need& need, std::span<const int> some) {
    const auto fraction = [](const auto& part, const auto& whole) {
      return static_cast<double>(part.size()) / std::max(1.0, static_cast<double>(whole.size()));
    };
    const Coverage coverage(some, positions);
    need = {std::max(need.of_a, fraction(coverage.rows, all.rows)),
            std::max(need.of_b, fraction(coverage.columns, all.columns))};
  };
  Spread spread = {static_cast<double>(teams.size()), {0, 0}, {0, 0}};
  for (int team = 0; team < teams.size(); ++team) widen(spread.of_team, teams[team].ranks);
  for (const Teams::Node& node : teams.nodes()) widen(spread.of_node, node.ranks);
  return spread;
}

bool ListOperands(const Call& call, Operands& operands) {
  return ListBlocks(*call.a, operands.a) && ListBlocks(*call.c, operands.c) &&
         (call.is_b_a() || ListBlocks(*call.b, operands.b));
}

bool ShapesMatch(const Call& call) {
  const bool a_flips = call.options.a.transposed != 0, b_flips = call.options.b.transposed != 0;
  return std::ranges::equal(a_flips ? call.a->column_sizes : call.a->row_sizes,
                            call.c->row_sizes) &&
         std::ranges::equal(b_flips ? call.b->row_sizes : call.b->column_sizes,
                            call.c->column_sizes) &&
         std::ranges::equal(b_flips ? call.b->column_sizes : call.b->row_sizes, call.inner_sizes());
}

class Product {
 public:
  explicit Product(const Call& call) : call_(call), steps_(call.kind, call.communicator) {}

  Outcome Run() {
    const std::vector<Profile> ranks =
        steps_.Survey<Profile>("sparse", [&](Profile& own) { return Describe(own); });
    const auto any = [&](auto flag) { return std::ranges::any_of(ranks, flag); };
    const ProductCosts costs = CostsOf(ranks);
    std::optional<Reason> reason = steps_.failure();
    if (!reason && !MakePlan(ranks, costs)) reason = Reason::kTooSmall;

    std::optional<Recorder> recorder;
    if (ranks[0].wants_recording != 0 && std::ranges::all_of(ranks, &Profile::is_listed))
      recorder.emplace(call_, operands_);

    bool repeats = IsVerifying() || recorder;
    if (!reason && !repeats && any(&Profile::wants_check)) {
      repeats = !costs.IsTooSlowToRepeat();
      if (!repeats) reason = CheckMadeUpCall();
    }
    Outcome outcome = reason ? Outcome{reason} : Serve(repeats);
    if (recorder) {
      if (outcome.declined)
        outcome = {.declined = outcome.declined,
                   .is_done = true,
                   .flops = call_.run_original(*call_.a, *call_.b, *call_.c)};
      recorder->Finish(label_.value_or(""));
    }
    outcome.spans_nodes = steps_.teams().spans_nodes();
    return outcome;
  }

 private:
  // Each daemon computes for its own ranks, unless one for each node is faster. False if the
  // library is faster still.
  bool MakePlan(const std::vector<Profile>& ranks, const ProductCosts& costs) {
    for (const Profile& rank : ranks) plan_.positions.push_back(rank.position);
    const bool is_auto = ModeOf(call_.kind) == "auto";
    Teams daemons = steps_.TeamsIf(Teams::Split::kByDaemon);
    Spread spread = SpreadOf(steps_.teams(), plan_.positions);
    if (const Spread finer = SpreadOf(daemons, plan_.positions);
        !is_auto || costs.ServedSeconds(finer) < costs.ServedSeconds(spread)) {
      steps_.SetTeams(std::move(daemons));
      spread = finer;
    }
    plan_.panels = CutIntoPanels(call_.inner_sizes(), static_cast<int>(costs.Panels(spread)));
    return !is_auto || costs.ServedSeconds(spread) < costs.LibrarySeconds(spread);
  }

  std::optional<Reason> Describe(Profile& own) {
    if (call_.communicator.is_leader()) label_ = LabelOfNextProduct(call_.kind);
    own.wants_recording = label_.has_value();
    if (state_.has_differed) return Reason::kDiffers;
    if (!ListOperands(call_, operands_)) return Reason::kUnsupported;
    own = {.a_values = operands_.a.num_values(),
           .b_values = call_.BlocksOfB(operands_).num_values(),
           .c_values = operands_.c.num_values(),
           .panel_bytes = PanelBytes(),
           .position = PositionIn(*call_.c),
           .is_listed = 1,
           .wants_check = !state_.checked.contains(ConfigurationOf(call_)),
           .wants_recording = own.wants_recording};
    return std::nullopt;
  }

  ProductCosts CostsOf(const std::vector<Profile>& ranks) const {
    const auto total = [&](uint64_t Profile::* values, const Matrix& matrix) {
      double sum = 0;
      for (const Profile& rank : ranks) sum += static_cast<double>(rank.*values);
      return matrix.symmetry != RANKMUX_GENERAL ? 2 * sum : sum;
    };
    return {steps_.machine(),
            total(&Profile::a_values, *call_.a),
            total(&Profile::b_values, *call_.b),
            total(&Profile::c_values, *call_.c),
            ElementsOf(call_.inner_sizes()),
            ranks[0].panel_bytes};
  }

  // Returns the library's flop count.
  int64_t Repeat(const Call& call, const Operands& operands, const RemoteResult& ours) {
    int64_t flops = 0;
    const Comparison comparison = RepeatAndCompare(call, operands, ours, flops);
    Report(call.kind, comparison, "CP2K does all such calls itself");
    state_.checked.insert(ConfigurationOf(call));
    state_.has_differed |= comparison.is_wrong;
    return flops;
  }

  std::optional<Reason> CheckMadeUpCall() {
    const MadeUpCall made_up(call_);
    Operands operands;
    ListOperands(made_up.call(), operands);
    const RemoteResult ours = MultiplyInDaemons(made_up.call(), operands, plan_, steps_);
    if (steps_.failure()) return steps_.failure();
    Repeat(made_up.call(), operands, ours);
    return state_.has_differed ? std::optional(Reason::kDiffers) : std::nullopt;
  }

  // If it `repeats` the call, CP2K gets the library's own result.
  Outcome Serve(bool repeats) {
    RemoteResult result = MultiplyInDaemons(call_, operands_, plan_, steps_);
    if (steps_.failure()) return {steps_.failure()};
    if (repeats) {
      result.flops = Repeat(call_, operands_, result);
    } else {
      result.blocks.WriteTo(*call_.c, operands_.c);
    }
    return {.is_done = true, .flops = result.flops, .own_flops = result.own_flops};
  }

  const Call& call_;
  GroupCall steps_;
  State& state_ = State::In(call_.kind);
  Operands operands_;
  Plan plan_;
  std::optional<std::string> label_;  // If this rank leads, and wants to record the call.
};

}  // namespace

Outcome TryProduct(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  if (ModeOf(call.kind) == "auto" && !IsRecording() &&
      IsTiny(ElementsOf(call.c->row_sizes), ElementsOf(call.inner_sizes()),
             ElementsOf(call.c->column_sizes))) {
    return {Reason::kTooSmall};
  }
  if (!ShapesMatch(call) || !std::isfinite(call.options.filter_eps) || call.options.filter_eps < 0)
    return {Reason::kUnsupported};
  if (!IsInReach(call.communicator)) return {Reason::kOtherRanks};

  const Outcome outcome = Product(call).Run();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  if (!outcome.declined) CountServed(call.kind, 1, seconds.count());
  return outcome;
}

}  // namespace rankmux::cp2k::sparse
