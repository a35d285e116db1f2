#include "client/cp2k/groups/roster.h"

#include <algorithm>
#include <functional>
#include <string>

#include "base/cpu_list.h"
#include "base/environment.h"
#include "base/system_limits.h"
#include "client/cp2k/accounts.h"
#include "client/cp2k/hooks.h"
#include "client/cp2k/recording.h"
#include "client/cp2k/verification.h"
#include "node/device_list.h"
#include "node/job_directory.h"
#include "node/job_step.h"
#include "node/rank_table.h"
#include "rankmux/rankmux.h"

namespace rankmux::cp2k {
namespace {

// A hash of all that decides which exchanges a rank takes part in, and what they look like. The
// number after "exchanges" is the version of their records.
uint64_t Settings() {
  std::string text = std::string(rankmux_version()) + " exchanges 4";
  for (size_t kind = 0; kind < node::kKindNames.size(); ++kind) {
    if (static_cast<Kind>(kind) != Kind::kGrid) text += " " + ModeOf(static_cast<Kind>(kind));
  }
  text += IsVerifying() ? " verify" : "";
  text += GetEnv(node::kTryReleaseVariable) ? " try" : "";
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
  bool has_all_ranks = GetEnv(node::kAllRanksVariable).has_value();
};

}  // namespace

void EnterRoster() {
  Roster& roster = Roster::OfThisRank();
  if (roster.world) return;
  roster.world = Communicator::World();
  const std::optional<std::string> step = node::JobStep();
  if (!roster.world || roster.world->size() == 1 || !step || roster.has_all_ranks) return;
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

bool IsInReach(const Communicator& communicator) {
  EnterRoster();
  Roster& roster = Roster::OfThisRank();
  if (communicator.size() == 1) return true;
  if (!roster.world) return false;
  const std::vector<int> ranks = communicator.RanksIn(*roster.world);
  if (roster.has_all_ranks) return std::ranges::min(ranks) >= 0;
  return roster.table && communicator.size() <= kMostRanksOnNode &&
         roster.table->Has(ranks, roster.settings);
}

int WorldRank() { return Roster::OfThisRank().world.value_or(Communicator::Alone()).rank(); }
int WorldSize() { return Roster::OfThisRank().world.value_or(Communicator::Alone()).size(); }

// Containers on different hosts may have the same host name, so the kernel's boot id counts too.
uint64_t ThisNode() {
  static const uint64_t kNode = std::hash<std::string>()(
      node::HostName() + " " + FirstLineOf("/proc/sys/kernel/random/boot_id") + " " +
      node::JobDirectory());
  return kNode;
}

int RanksOnNode() {
  static const int kRanks = node::ThisLocalTask().count.value_or(1);
  return kRanks;
}

int GpusOnNode() {
  static const auto kDevices = node::AwaitDeviceList();
  return kDevices ? std::max(1, static_cast<int>(kDevices->size())) : 1;
}

}  // namespace rankmux::cp2k
