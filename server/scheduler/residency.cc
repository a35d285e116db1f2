#include "server/scheduler/residency.h"

#include <algorithm>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "kernels/backend/shortage.h"

namespace rankmux::server {
namespace {

std::atomic<uint64_t> uses = 0;  // The clock of last_use_.

}  // namespace

absl::Status Resident::Fetch(Worker& worker) {
  last_use_ = ++uses;
  const MutexLock lock(mutex_);
  if (loaded_) return absl::OkStatus();
  RETURN_IF_ERROR(Load(worker));
  least_bytes_ = device_bytes.load();
  loaded_ = true;
  return absl::OkStatus();
}

std::shared_lock<std::shared_mutex> Residency::ShareDevice() {
  const std::lock_guard turn(turnstile_);
  return std::shared_lock(device_);
}

// It waits for RunAlone, which would otherwise find memory in use that belongs to no resident.
void Residency::Destroy(Resident* resident) {
  const auto sharing = ShareDevice();
  const std::unique_ptr<Resident> owner(resident);
  const MutexLock lock(mutex_);
  residents_.erase(resident);
}

std::vector<Resident*> Residency::OnDevice() {
  std::vector<Resident*> found;
  const MutexLock lock(mutex_);
  std::ranges::copy_if(residents_, std::back_inserter(found),
                       [](const Resident* resident) { return resident->device_bytes > 0; });
  std::ranges::sort(found, {}, [](const Resident* resident) { return resident->last_use_.load(); });
  return found;
}

absl::StatusOr<uint64_t> Residency::Evict(Worker& worker, std::span<Resident* const> victims,
                                          uint64_t bytes) {
  uint64_t freed = 0;
  for (Resident* victim : victims) {
    if (freed >= bytes) break;
    if (victim->device_bytes == 0) continue;
    const MutexLock lock(victim->mutex_);
    RETURN_IF_ERROR(victim->Evict(worker));
    victim->loaded_ = false;
    freed += victim->device_bytes.exchange(0);
    ++evictions_;
  }
  return freed;
}

absl::Status Residency::RunAlone(Worker& worker, std::span<Resident* const> own,
                                 const std::function<absl::Status()>& work) {
  ++contenders_;
  const absl::Cleanup withdraw = [this] { --contenders_; };
  const std::lock_guard turn(turnstile_);
  const std::lock_guard alone(device_);

  bool repacked = false;
  for (uint64_t freed = 0;;) {
    absl::Status status = work();
    const std::optional<Shortage> shortage = Shortage::Of(status);
    if (!shortage) return status;

    std::vector<Resident*> others = OnDevice();
    std::erase_if(others, [&](Resident* other) { return std::ranges::count(own, other) > 0; });
    uint64_t of_others = 0, of_own = 0;
    for (const Resident* other : others) of_others += other->device_bytes;
    for (const Resident* resident : own) of_own += resident->least_bytes_;
    const uint64_t available = shortage->allocated + shortage->free;
    const uint64_t needed = std::max(of_own, shortage->allocated - of_others + shortage->wanted);

    if (needed <= available && !others.empty()) {
      // More allocations may follow the one that failed, so each round frees as much as all before.
      const uint64_t lacking = shortage->wanted - std::min(shortage->wanted - 1, shortage->free);
      ASSIGN_OR_RETURN(const uint64_t more, Evict(worker, others, std::max(lacking, freed)));
      freed += more;
    } else if (!std::exchange(repacked, true)) {
      // The job's own arrays may fit once they are loaded anew: they then have no spare capacity,
      // and grow without a second copy on the device.
      RETURN_IF_ERROR(Evict(worker, own, UINT64_MAX).status());
    } else {
      return Shortage{.wanted = needed, .free = available}.AsStatus();
    }
  }
}

}  // namespace rankmux::server
