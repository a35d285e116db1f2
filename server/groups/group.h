#ifndef RANKMUX_SERVER_GROUPS_GROUP_H_
#define RANKMUX_SERVER_GROUPS_GROUP_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "server/scheduler/session_object.h"

namespace rankmux::server {

// Sessions that let their leader name their segments and arrays; see proto/groups.proto. Only the
// leader holds this by handle. Thread-safe.
class Group final : public SessionObject {
 public:
  static constexpr size_t kMaxMembers = 4096;

  using Found = absl::StatusOr<std::shared_ptr<SessionObject>>;

  // Looks up an object of one member. `field` names it in an error.
  using Finder = std::function<Found(std::string_view field, uint64_t handle)>;

  // What a member holds by handle. Destroying it ends the group, after which its Finder is not
  // called.
  class Membership final : public SessionObject {
   public:
    Membership(const std::shared_ptr<Group>& group, uint32_t number)
        : group_(group), number_(number) {}
    ~Membership() override;
    Membership(const Membership&) = delete;
    Membership& operator=(const Membership&) = delete;

    uint32_t number() const { return number_; }  // From one.

   private:
    const std::weak_ptr<Group> group_;
    const uint32_t number_;
  };

  static absl::StatusOr<std::shared_ptr<Membership>> Join(const std::shared_ptr<Group>& group,
                                                          Finder finder);

  Found Find(std::string_view field, uint32_t member, uint64_t handle) const;

  static absl::Status Ended();

 private:
  mutable Mutex mutex_;  // Held while a Finder runs.
  std::vector<Finder> members_ ABSL_GUARDED_BY(mutex_);
  bool has_ended_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_GROUPS_GROUP_H_
