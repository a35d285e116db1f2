#include "server/groups/group.h"

#include <utility>

#include "base/status.h"

namespace rankmux::server {

Group::Membership::~Membership() {
  if (const std::shared_ptr<Group> group = group_.lock()) {
    const MutexLock lock(group->mutex_);
    group->has_ended_ = true;
  }
}

absl::StatusOr<std::shared_ptr<Group::Membership>> Group::Join(const std::shared_ptr<Group>& group,
                                                               Finder finder) {
  const MutexLock lock(group->mutex_);
  if (group->has_ended_) return Ended();
  if (group->members_.size() == kMaxMembers) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("the group has %d members, which is the limit", kMaxMembers));
  }
  // The finder is added last, so that none is left without a Membership if memory runs out.
  group->members_.reserve(group->members_.size() + 1);
  auto membership = std::make_shared<Membership>(group, group->members_.size() + 1);
  group->members_.push_back(std::move(finder));
  return membership;
}

Group::Found Group::Find(std::string_view field, uint32_t member, uint64_t handle) const {
  const MutexLock lock(mutex_);
  if (has_ended_) return Ended();
  if (member == 0 || member > members_.size())
    return Invalid("%s names member %d, and the group has %d", field, member, members_.size());
  return members_[member - 1](field, handle);
}

absl::Status Group::Ended() {
  return absl::DataLossError(
      "the group has ended, since a member has left or the daemon was restarted");
}

}  // namespace rankmux::server
