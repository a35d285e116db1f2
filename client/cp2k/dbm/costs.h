// Whether a rank gains from handing batches to the daemon. Only the rank's own time counts: the GPU
// is far faster than the copies. The rates favour the CPU, and are constants so that a run takes
// the same decisions, and gives the same bits, every time.

#ifndef RANKMUX_CLIENT_CP2K_DBM_COSTS_H_
#define RANKMUX_CLIENT_CP2K_DBM_COSTS_H_

#include <algorithm>
#include <cstdint>
#include <span>

#include "client/cp2k/dbm/abi.h"

namespace rankmux::cp2k {

struct BatchCosts {
  explicit BatchCosts(std::span<const dbm::Task> tasks)
      : num_tasks(static_cast<double>(tasks.size())) {
    for (const dbm::Task& task : tasks) {
      const double m = task.m, n = task.n, k = task.k;
      flops += 2 * m * n * k;
      doubles += (m + n) * k + 2 * m * n;
    }
  }

  // What CP2K's own code takes at least, less what sending the tasks takes.
  double SavedSeconds() const { return 10e-9 * num_tasks + flops / 50e9 + doubles / 5e9; }

  double num_tasks, flops = 0, doubles = 0;
};

// Ranks multiply in step, so all those of a GPU want the bus at once.
inline double BusSeconds(int64_t doubles, int ranks) {
  return 200e-6 + ranks * (20e-6 + static_cast<double>(doubles) / 5e9);
}

// For copying the packs of a tick to shared memory, which threads do together, and uploading them.
inline double PackSeconds(int64_t doubles, int threads, int ranks) {
  return static_cast<double>(doubles) / (0.75e9 * std::min(threads, 4)) +
         BusSeconds(doubles, ranks);
}

// For fetching the increment of a shard, and adding it.
inline double CommitSeconds(int64_t doubles, int ranks) {
  return BusSeconds(doubles, ranks) + static_cast<double>(doubles) / 0.55e9;
}

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_DBM_COSTS_H_
