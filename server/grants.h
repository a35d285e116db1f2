#ifndef RANKMUX_SERVER_GRANTS_H_
#define RANKMUX_SERVER_GRANTS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <random>

namespace rankmux::server {

// Lets sessions share an object by a number that cannot be hit by mistake. A grant does not keep
// its object alive. Thread-safe.
template <class T>
class Grants {
 public:
  // The same for the same object, and never zero.
  uint64_t For(const std::shared_ptr<T>& object) {
    const std::lock_guard lock(mutex_);
    std::erase_if(objects_, [](const auto& entry) { return entry.second.expired(); });
    for (const auto& [grant, granted] : objects_) {
      if (!granted.owner_before(object) && !object.owner_before(granted)) return grant;
    }
    std::random_device random;
    return objects_.emplace(std::uniform_int_distribution<uint64_t>(1)(random), object)
        .first->first;
  }

  // Null if there is none.
  std::shared_ptr<T> Open(uint64_t grant) const {
    const std::lock_guard lock(mutex_);
    const auto entry = objects_.find(grant);
    return entry != objects_.end() ? entry->second.lock() : nullptr;
  }

 private:
  mutable std::mutex mutex_;
  std::map<uint64_t, std::weak_ptr<T>> objects_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_GRANTS_H_
