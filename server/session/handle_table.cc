#include "server/session/handle_table.h"

#include "absl/strings/str_format.h"

namespace rankmux::server {

// The objects are destroyed after the lock is released: a Membership takes its group's mutex, which
// a leader holds while it looks into this table.
HandleTable::~HandleTable() {
  decltype(objects_) objects;
  const MutexLock lock(mutex_);
  objects.swap(objects_);
  for (const auto& [handle, object] : objects) {
    if (object != nullptr) --object->handles;
  }
}

absl::StatusOr<uint64_t> HandleTable::Add(const std::shared_ptr<SessionObject>& object) {
  const MutexLock lock(mutex_);
  RETURN_IF_ERROR(CheckRoom());
  while (true) {  // A restored handle may have the same number.
    const uint64_t handle = service_.NewHandle();
    if (!objects_.try_emplace(handle, object).second) continue;
    ++object->handles;
    return handle;
  }
}

absl::Status HandleTable::Restore(uint64_t earlier, uint64_t handle) {
  const MutexLock lock(mutex_);
  if (earlier == 0 || objects_.contains(earlier)) {
    return Invalid("restore: handle %#x is zero, or in use", earlier);
  }
  if (handle == 0) {
    RETURN_IF_ERROR(CheckRoom());
    objects_.emplace(earlier, nullptr);
    return absl::OkStatus();
  }
  const auto node = objects_.extract(handle);
  if (!node) return Stale("restore", handle);
  objects_.emplace(earlier, std::move(node.mapped()));
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<SessionObject>> HandleTable::FindAny(std::string_view field,
                                                                    uint64_t handle) const {
  const MutexLock lock(mutex_);
  const auto entry = objects_.find(handle);
  if (entry == objects_.end()) return Stale(field, handle);
  if (entry->second != nullptr) return entry->second;
  return absl::DataLossError(
      absl::StrFormat("%s: its data was lost when the daemon was restarted", field));
}

absl::Status HandleTable::Release(uint64_t handle) {
  std::shared_ptr<SessionObject> released;  // Destroyed after the lock, as unpinning can be slow.
  const MutexLock lock(mutex_);
  const auto node = objects_.extract(handle);
  if (!node) return Stale("release", handle);
  released = std::move(node.mapped());
  if (released != nullptr) --released->handles;
  return absl::OkStatus();
}

MemoryUse HandleTable::memory_use() const {
  const MutexLock lock(mutex_);
  MemoryUse sum;
  for (const auto& [handle, object] : objects_) {
    if (object == nullptr) continue;
    sum.host_bytes += object->host_bytes;
    sum.device_bytes += object->device_bytes;
  }
  return sum;
}

absl::Status HandleTable::CheckRoom() const {
  if (objects_.size() < kMaxHandles) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the session holds %d handles, which is the limit", kMaxHandles));
}

absl::Status HandleTable::Stale(std::string_view field, uint64_t handle) {
  return absl::NotFoundError(absl::StrFormat(
      "%s: handle %#x is stale: it was released, or never was one of this kind in this session",
      field, handle));
}

}  // namespace rankmux::server
