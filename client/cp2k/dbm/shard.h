#ifndef RANKMUX_CLIENT_CP2K_DBM_SHARD_H_
#define RANKMUX_CLIENT_CP2K_DBM_SHARD_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "client/cp2k/dbm/abi.h"
#include "client/cp2k/dbm/tick.h"
#include "rankmux/client.h"

namespace rankmux::cp2k {

// The batches of one shard of C that the daemon computes. The daemon sums them into an increment
// that starts at zero, so C is never uploaded. Until the increment has been added to the shard, a
// journal keeps all that CP2K would need to redo those batches. For one thread at a time.
class ServedShard {
 public:
  explicit ServedShard(void* shard) : shard_(shard) {}

  // False if CP2K has to do this batch.
  bool TryBatch(const std::shared_ptr<Tick>& tick, std::span<const dbm::Task> tasks, double alpha,
                int options);

  // Adds the increment to the shard. If the daemon has lost it, CP2K redoes the journal's batches.
  void Commit();

  bool has_increment() const { return increment_.has_value(); }

 private:
  struct Entry {
    std::shared_ptr<Tick> tick;
    double alpha;
    int options;
    BufferOf<rankmux_multiply_task> tasks;
    Request request;  // Last, so that it ends before what it uses.
  };

  void Redo(const Entry& entry) const;

  void* const shard_;
  std::optional<Array> increment_;
  size_t length_ = 0;  // Of the increment.
  std::vector<Entry> journal_;
  size_t journal_tasks_ = 0;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_DBM_SHARD_H_
