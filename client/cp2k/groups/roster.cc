#include "client/cp2k/groups/roster.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <string>

#include "base/environment.h"
#include "base/system_limits.h"
#include "client/cp2k/accounts.h"
#include "client/cp2k/hooks.h"
#include "client/cp2k/recording.h"
#include "client/cp2k/verification.h"
#include "node/job_step.h"
#include "node/rank_table.h"
#include "rankmux/rankmux.h"

namespace rankmux::cp2k {
namespace {

// The regions of so many ranks fit one request.
constexpr int kMaxGroupSize = 256;

// All that decides which exchanges a rank takes part in, and what they look like.
uint64_t Settings() {
  std::string text = std::string(rankmux_version()) + " exchanges 3";
  for (size_t kind = 0; kind < node::kKindNames.size(); ++kind) {
    if (static_cast<Kind>(kind) != Kind::kGrid) text += " " + ModeOf(static_cast<Kind>(kind));
  }
  text += IsVerifying() ? " verify" : "";
  text += IsRecording() ? " record" : "";
  return std::hash<std::string>()(text);
}

struct Roster {
  static Roster& OfThisRank() {
    static Roster roster;
    return roster;
  }

  std::optional<Communicator> world;
  std::optional<node::RankTable> table;  // Empty if this rank cannot be in it.
  uint64_t settings = Settings();
};

}  // namespace

void EnterRoster() {
  Roster& roster = Roster::OfThisRank();
  if (roster.world) return;
  roster.world = Communicator::World();
  const std::optional<std::string> step = node::JobStep();
  if (!roster.world || roster.world->size() == 1 || !step) return;
  try {
    const WritesMayFail no_signal;
    roster.table.emplace(*step, roster.world->size()).Enter(roster.world->rank(), roster.settings);
  } catch (const std::exception& error) {
    WarnOnce(RunCounters::Warning::kRefused, CauseOf(error),
             "CP2K does the calls of several ranks itself", Kind::kDbcsr);
  }
}

void EnterRosterEarly() {
  Observe(Symbol::grid_library_init, EnterRoster);
  Observe(Symbol::__dbcsr_api_MOD_dbcsr_distribution_new, EnterRoster);
}

std::optional<int> LeaderOf(const Communicator& communicator) {
  EnterRoster();
  Roster& roster = Roster::OfThisRank();
  if (communicator.size() == 1) return roster.world ? roster.world->rank() : -1;
  if (!roster.world || !roster.table || communicator.size() > kMaxGroupSize) return std::nullopt;
  const std::vector<int> ranks = communicator.RanksIn(*roster.world);
  return roster.table->Has(ranks, roster.settings) ? std::optional(ranks[0]) : std::nullopt;
}

int RanksOnNode() {
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"}) {
    if (const auto count = GetEnv(name))
      return static_cast<int>(std::clamp(std::strtol(count->c_str(), nullptr, 10), 1L, 1L << 16));
  }
  return 1;
}

}  // namespace rankmux::cp2k
