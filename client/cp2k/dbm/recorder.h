#ifndef RANKMUX_CLIENT_CP2K_DBM_RECORDER_H_
#define RANKMUX_CLIENT_CP2K_DBM_RECORDER_H_

#include <atomic>
#include <span>

#include "client/cp2k/dbm/abi.h"

namespace rankmux::cp2k {

// With --record, captures the first batch of some multiplications; see LabelOfNextProduct. CP2K's
// own code computes the results.
class DbmRecorder {
 public:
  // Takes the arguments of a batch before it has run. Thread-safe.
  void Offer(std::span<const dbm::Task> tasks, double alpha, const dbm::Pack& a, const dbm::Pack& b,
             void* shard, int options);

  void EndMultiplication() { counted_ = false; }

 private:
  std::atomic<bool> counted_ = false;  // Whether this multiplication has had a batch.
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_DBM_RECORDER_H_
