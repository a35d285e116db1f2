#ifndef RANKMUX_SERVER_GROUPS_GRANTS_H_
#define RANKMUX_SERVER_GROUPS_GRANTS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <random>

#include "base/mutex.h"
#include "server/scheduler/session_object.h"

namespace rankmux::server {

// Lets sessions share an object of any kind. A grant is a random number, so that no session opens
// another's object by mistake. It ends with the object's last handle. Thread-safe.
class Grants {
 public:
  // The same for the same object, and never zero.
  uint64_t For(const std::shared_ptr<SessionObject>& object) {
    const MutexLock lock(mutex_);
    std::erase_if(objects_, [](const auto& entry) { return entry.second.expired(); });
    for (const auto& [grant, granted] : objects_) {
      if (!granted.owner_before(object) && !object.owner_before(granted)) return grant;
    }
    std::random_device random;
    return objects_.emplace(std::uniform_int_distribution<uint64_t>(1)(random), object)
        .first->first;
  }

  // Null if the grant is unknown, has ended, or is not for a T.
  template <class T>
  std::shared_ptr<T> Open(uint64_t grant) const {
    return std::dynamic_pointer_cast<T>(Find(grant));
  }

 private:
  std::shared_ptr<SessionObject> Find(uint64_t grant) const {
    const MutexLock lock(mutex_);
    const auto entry = objects_.find(grant);
    const auto object = entry != objects_.end() ? entry->second.lock() : nullptr;
    return object != nullptr && object->handles > 0 ? object : nullptr;
  }

  mutable Mutex mutex_;
  std::map<uint64_t, std::weak_ptr<SessionObject>> objects_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_GROUPS_GRANTS_H_
