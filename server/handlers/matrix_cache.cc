#include "server/handlers/matrix_cache.h"

#include <algorithm>
#include <utility>

namespace rankmux::server {

bool MatrixCache::Has(std::string_view key) const {
  const MutexLock lock(entries_mutex_);
  return std::ranges::find(entries_, key, &Entry::key) != entries_.end();
}

std::shared_ptr<DeviceArray> MatrixCache::Find(std::string_view key) {
  const MutexLock lock(entries_mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->matrix;
}

absl::Status MatrixCache::Keep(Worker& worker, std::string_view key,
                               std::shared_ptr<DeviceArray> matrix, uint64_t limit) {
  constexpr int kMostEntries = 1024;
  {
    const MutexLock lock(entries_mutex_);
    entries_.remove_if([&](const Entry& entry) { return entry.key == key; });
    entries_.push_front({std::string(key), std::move(matrix)});
    uint64_t bytes = 0, on_device = 0;
    auto entry = entries_.begin();
    for (int count = 0; entry != entries_.end() && count < kMostEntries; ++entry, ++count) {
      const uint64_t own = entry->matrix->span().length * sizeof(double);
      if (bytes + own > limit) break;
      bytes += own;
      on_device += entry->matrix->device_bytes();
    }
    entries_.erase(entry, entries_.end());
    device_bytes = on_device;
    host_bytes = on_device > 0 ? 0 : bytes;
  }
  return Fetch(worker);
}

absl::Status MatrixCache::Evict(Worker& /*worker*/) {
  const MutexLock lock(entries_mutex_);
  entries_.clear();
  return absl::OkStatus();
}

}  // namespace rankmux::server
