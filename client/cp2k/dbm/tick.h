#ifndef RANKMUX_CLIENT_CP2K_DBM_TICK_H_
#define RANKMUX_CLIENT_CP2K_DBM_TICK_H_

#include <atomic>
#include <cstdint>
#include <optional>

#include "base/mutex.h"
#include "client/cp2k/dbm/abi.h"
#include "rankmux/client.h"

namespace rankmux::cp2k {

// The packs of A and B in one tick. They are copied to shared memory for the upload. That copy
// outlives CP2K's packs, so that batches can be redone later.
class Tick {
 public:
  struct Resident {
    Array a, b;
  };

  Tick(const dbm::Pack& a, const dbm::Pack& b) : a_(a), b_(b) {}

  int64_t doubles() const { return int64_t{a_.data_size} + b_.data_size; }

  // Uploads the packs once. Threads that call it meanwhile help to copy. Only during the tick.
  const Resident& Upload(const Client& client);

  // Both need an Upload that has returned.
  dbm::Pack CopyOfA() const { return {.data_size = a_.data_size, .data = copy_}; }
  dbm::Pack CopyOfB() const { return {.data_size = b_.data_size, .data = copy_ + a_.data_size}; }

 private:
  const dbm::Pack a_, b_;

  Mutex allocating_;
  std::optional<rankmux::Buffer> memory_ ABSL_GUARDED_BY(allocating_);
  double* copy_ = nullptr;  // The data of `memory_`, and constant once that is set.

  SharedMutex copying_;  // Shared to copy, and exclusive to upload.
  std::atomic<int64_t> copied_of_a_ = 0, copied_of_b_ = 0;
  std::optional<Resident> resident_ ABSL_GUARDED_BY(copying_);
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_DBM_TICK_H_
