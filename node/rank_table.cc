#include "node/rank_table.h"

#include <algorithm>
#include <cerrno>
#include <functional>
#include <system_error>

#include "node/job_directory.h"
#include "node/shared_counters.h"

namespace rankmux::node {
namespace {

constexpr uint64_t kAbsent = 0, kBarred = 1;

uint64_t EntryFor(uint64_t settings) { return settings | 2; }

// Also removes the table of a killed step that had the same id.
std::string PrepareName(const std::string& step) {
  std::string name = kOwnPrefix + ("ranks1-" + std::to_string(std::hash<std::string>()(step)));
  RemoveIfAbandoned(JobDirectory() + "/" + name, [] {});
  return name;
}

}  // namespace

RankTable::RankTable(const std::string& step, int ranks) : file_("", PrepareName(step)) {
  const size_t bytes = ranks * sizeof(uint64_t);
  ReserveFile(file_.path(), bytes);
  void* data = MapFile(file_.path(), bytes);
  if (data == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot map " + file_.path());
  entries_ = {static_cast<std::atomic<uint64_t>*>(data), static_cast<size_t>(ranks)};
}

void RankTable::Enter(int rank, uint64_t settings) {
  uint64_t entry = kAbsent;
  entries_[rank].compare_exchange_strong(entry, EntryFor(settings));
}

bool RankTable::Has(std::span<const int> ranks, uint64_t settings) {
  return std::ranges::all_of(ranks, [&](int rank) {
    if (rank < 0 || rank >= std::ssize(entries_)) return false;  // It is of another MPI world.
    uint64_t entry = kAbsent;
    entries_[rank].compare_exchange_strong(entry, kBarred);
    return entry == EntryFor(settings);
  });
}

}  // namespace rankmux::node
