#include "client/cp2k/groups/group_call.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <new>
#include <string>

#include "base/rounding.h"
#include "client/cp2k/accounts.h"
#include "client/cp2k/groups/roster.h"
#include "client/cp2k/threads.h"

namespace rankmux::cp2k {
namespace {

// What a rank keeps between calls. It is never destroyed, as its clients are not.
struct State {
  static State& OfThisRank() {
    static auto* state = new State();
    return *state;
  }

  // By the leader's rank in the world. A rank has one group, whichever team it leads.
  std::map<int, std::unique_ptr<client::Group>> groups;

  // They lie in the heap of the rank's own client.
  std::array<std::span<std::byte>, GroupCall::kBuffers> buffers;
};

}  // namespace

void GroupCall::TryAllocating(const std::function<void()>& work) try {
  work();
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the caller's reason stands.
}

Member GroupCall::Introduce(const char* engine, std::optional<Reason>& reason) const {
  Member own = {.node = ThisNode(),
                .world_rank = WorldRank(),
                .threads = NumThreads(),
                .ranks_on_node = RanksOnNode()};
  if (reason) return own;
  const Attempt attempt = TryDaemon(kind_, [&](const Client& client) {
    const std::string device = client.get()->session.DeviceId();
    if (!client.HasKind(engine) || device.size() >= own.device.size()) {
      reason = Reason::kUnsupported;
    } else if (ModeOf(kind_) == "auto" &&
               (client.backend() == "cpu" || client.backend() == "reference")) {
      reason = Reason::kCpuBackend;
    } else {
      auto& group = State::OfThisRank().groups[own.world_rank];
      if (group == nullptr)
        group = std::make_unique<client::Group>(*client.get(), client.get()->heap);
      own.token = group->token();
      own.gpus_on_node = GpusOnNode();
      own.fp32_per_fp64 = client.get()->session.fp32_per_fp64();
      std::ranges::copy(device, own.device.begin());
    }
  });
  if (!attempt) reason = attempt.failure;
  return own;
}

void GroupCall::FormTeams() {
  constexpr int kWeakFp64 = 8;
  teams_ = TeamsIf(Teams::Split::kByNode);
  const Teams daemons = TeamsIf(Teams::Split::kByDaemon);
  machine_ = {.ranks = static_cast<double>(members_.size()),
              .threads = static_cast<double>(members_[0].threads),
              .nodes = static_cast<double>(teams_.size())};

  // The node with the most ranks for each GPU counts. A rank that is shown only its own GPU knows
  // of no others, so the daemons of this call are counted too.
  for (const Teams::Node& node : daemons.nodes()) {
    const Member& first = members_[node.ranks[0]];
    const double ranks = std::max<int64_t>(first.ranks_on_node, std::ssize(node.ranks));
    const double gpus = std::max<int64_t>(first.gpus_on_node, std::ssize(node.teams));
    machine_.ranks_per_gpu = std::max(machine_.ranks_per_gpu, ranks / gpus);
    if (node.ranks.size() > kMostRanksOnNode) failure_ = Reason::kOtherRanks;
  }
  machine_.has_weak_fp64 = std::ranges::any_of(
      members_, [](const Member& member) { return member.fp32_per_fp64 >= kWeakFp64; });
}

void GroupCall::StepOnNode(
    const std::function<void(const client::Group&)>& work,
    const std::function<void(const Teams::Team&, const client::Group&)>& show) {
  if (failure_) return;
  std::optional<Reason> reason = InGroup(team(), work);
  for (const int number : node().teams) {
    const Teams::Team& each = teams_[number];
    if (!reason) reason = InGroup(each, [&](const client::Group& group) { show(each, group); });
  }
  Exchange(reason, int64_t{0});
}

std::optional<Reason> GroupCall::InGroup(
    const Teams::Team& team, const std::function<void(const client::Group&)>& work) const {
  const Member& leader = members_[team.leader];
  const auto join_and_work = [&](const Client& client) {
    auto& group = State::OfThisRank().groups[leader.world_rank];
    if (group == nullptr || group->token() != leader.token)
      group = std::make_unique<client::Group>(*client.get(), OwnClient().get()->heap, leader.token);
    work(*group);
  };
  const std::optional<Reason> reason =
      TryDaemon(kind_, join_and_work, leader.device.data()).failure;

  // A daemon that has been given up may yet write its results. So that memory is never used again.
  if (reason == Reason::kNoDaemon) State::OfThisRank().buffers = {};
  return reason;
}

void GroupCall::Note(Verdict verdict, bool has_led) {
  if (verdict < 0) return;
  const auto reason = static_cast<Reason>(verdict);
  failure_ = failure_.value_or(reason);
  State& state = State::OfThisRank();

  // A restart has lost the group. The leader makes another in the next call, and the members join
  // that when they see its new token.
  if (reason == Reason::kDataLost && is_leader()) state.groups.erase(WorldRank());
  if (has_led && (reason == Reason::kDataLost || reason == Reason::kNoDaemon)) state.buffers = {};
}

std::span<std::byte> GroupCall::Buffer(size_t bytes, int number) {
  std::span<std::byte>& buffer = State::OfThisRank().buffers.at(number);
  if (buffer.size() >= bytes) return buffer;

  // Matrices tend to fill up, and new shared memory is slow to get and to pin.
  const size_t roomy =
      RoundUp(std::max(bytes + bytes / 16, buffer.size() + buffer.size() / 4), 256);
  const size_t size = std::max(bytes, std::min(roomy, client::Heap::LargestAllocation()));
  client::Heap& heap = OwnClient().get()->heap;
  if (!buffer.empty()) heap.Free(std::exchange(buffer, {}).data());
  return buffer = {heap.Allocate(size, client::Heap::Growth::kExact), size};
}

void GroupCall::CountNetworkBytes(uint64_t received) const {
  node::KindCounters::OfThisProcess()[kind_].network_bytes += received;
}

void GroupCall::CountBusBytes(uint64_t bytes) const {
  node::KindCounters::OfThisProcess()[kind_].bus_bytes += bytes;
}

}  // namespace rankmux::cp2k
