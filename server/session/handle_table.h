#ifndef RANKMUX_SERVER_SESSION_HANDLE_TABLE_H_
#define RANKMUX_SERVER_SESSION_HANDLE_TABLE_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "base/status.h"
#include "server/scheduler/session_object.h"
#include "server/session/service.h"

namespace rankmux::server {

// The objects that one session holds by handle. Thread-safe.
class HandleTable {
 public:
  static constexpr size_t kMaxHandles = 4096;

  explicit HandleTable(Service& service) : service_(service) {}
  ~HandleTable();
  HandleTable(const HandleTable&) = delete;
  HandleTable& operator=(const HandleTable&) = delete;

  // Returns the object's new handle.
  absl::StatusOr<uint64_t> Add(const std::shared_ptr<SessionObject>& object);

  // Moves the object that has `handle` to the handle `earlier`. If `handle` is zero, `earlier`
  // stands for an object that a restart has lost.
  absl::Status Restore(uint64_t earlier, uint64_t handle);

  // Fails with kNotFound unless the handle stands for a T, or with kDataLoss if its object was
  // lost. `field` names the handle in the error.
  template <class T>
  absl::StatusOr<std::shared_ptr<T>> Find(std::string_view field, uint64_t handle) const {
    ASSIGN_OR_RETURN(std::shared_ptr<SessionObject> any, FindAny(field, handle));
    if (auto object = std::dynamic_pointer_cast<T>(std::move(any))) return object;
    return Stale(field, handle);
  }

  absl::Status Release(uint64_t handle);

  MemoryUse memory_use() const;

  // The error of a handle that stands for nothing, or for an object of another type.
  static absl::Status Stale(std::string_view field, uint64_t handle);

 private:
  absl::StatusOr<std::shared_ptr<SessionObject>> FindAny(std::string_view field,
                                                         uint64_t handle) const;
  absl::Status CheckRoom() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Service& service_;
  mutable Mutex mutex_;
  // Null for an object that was lost.
  std::unordered_map<uint64_t, std::shared_ptr<SessionObject>> objects_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_HANDLE_TABLE_H_
