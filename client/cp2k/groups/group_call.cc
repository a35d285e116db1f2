#include "client/cp2k/groups/group_call.h"

#include <algorithm>
#include <map>
#include <memory>
#include <new>
#include <string>

#include "base/rounding.h"
#include "client/cp2k/accounts.h"

namespace rankmux::cp2k {
namespace {

// What a rank keeps between calls. It is never destroyed, as its clients are not.
struct Kept {
  static Kept& OfThisRank() {
    static auto* kept = new Kept();
    return *kept;
  }

  // By leader. A leader has one group, whichever communicator it leads.
  std::map<int, std::unique_ptr<client::Group>> groups;
  std::map<const Client*, std::span<std::byte>> buffers;
};

}  // namespace

GroupCall::GroupCall(Kind kind, const Communicator& communicator, int leader)
    : kind_(kind), communicator_(communicator), leader_(leader) {}

void GroupCall::TryAllocating(const std::function<void()>& work) try {
  work();
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the caller's reason stands.
}

std::optional<Reason> GroupCall::Invite(const char* engine, Invitation& invitation) {
  std::optional<Reason> reason;
  const Attempt attempt = TryDaemon(kind_, [&](const Client& client) {
    const std::string device = client.get()->session.DeviceId();
    if (!client.HasKind(engine) || device.size() >= invitation.device.size()) {
      reason = Reason::kUnsupported;
    } else if (ModeOf(kind_) == "auto" &&
               (client.backend() == "cpu" || client.backend() == "reference")) {
      reason = Reason::kCpuBackend;
    } else {
      auto& group = Kept::OfThisRank().groups[leader_];
      if (group == nullptr) group = std::make_unique<client::Group>(*client.get());
      invitation.token = group->token();
      std::ranges::copy(device, invitation.device.begin());
    }
  });
  return attempt ? reason : attempt.failure;
}

std::optional<Reason> GroupCall::InGroup(const std::function<void(const client::Group&)>& work) {
  // The rank's own connection comes first. It is often to the same daemon.
  if (const Attempt own = TryDaemon(kind_, [](const Client&) {}); !own) return own.failure;
  const auto join_and_work = [&](const Client& client) {
    client_ = &client;
    auto& group = Kept::OfThisRank().groups[leader_];
    if (group == nullptr || group->token() != invitation_.token)
      group = std::make_unique<client::Group>(*client.get(), invitation_.token);
    work(*group);
  };
  return TryDaemon(kind_, join_and_work, invitation_.device.data()).failure;
}

void GroupCall::Note(Verdict verdict, bool has_led) {
  if (verdict < 0 || failure_) return;
  failure_ = static_cast<Reason>(verdict);
  if (failure_ != Reason::kDataLost && failure_ != Reason::kNoDaemon) return;
  Kept& kept = Kept::OfThisRank();

  // The members notice the new token of the leader's next group.
  if (communicator_.is_leader() && failure_ == Reason::kDataLost) kept.groups.erase(leader_);

  // A daemon that the leader has given up may yet write its results. So that memory is never used
  // again.
  if (has_led) kept.buffers.erase(client_);
}

std::span<std::byte> GroupCall::Buffer(size_t bytes) const {
  std::span<std::byte>& buffer = Kept::OfThisRank().buffers[client_];
  if (buffer.size() >= bytes) return buffer;

  // Matrices tend to fill up, and new shared memory is slow to get and to pin.
  const size_t roomy =
      RoundUp(std::max(bytes + bytes / 16, buffer.size() + buffer.size() / 4), 256);
  const size_t size = std::max(bytes, std::min(roomy, client::Heap::LargestAllocation()));
  client::Heap& heap = client_->get()->heap;
  if (!buffer.empty()) heap.Free(std::exchange(buffer, {}).data());
  return buffer = {heap.Allocate(size, client::Heap::Growth::kExact), size};
}

}  // namespace rankmux::cp2k
