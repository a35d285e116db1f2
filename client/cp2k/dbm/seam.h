// The seam for DBM's batches of block products.

#ifndef RANKMUX_CLIENT_CP2K_DBM_SEAM_H_
#define RANKMUX_CLIENT_CP2K_DBM_SEAM_H_

#include <cstddef>

#include "client/cp2k/dbm/abi.h"
#include "client/cp2k/hooks.h"
#include "client/cp2k/releases.h"

namespace rankmux::cp2k {

namespace original {
inline constexpr Routine<dbm::NextTick> next_tick(Symbol::dbm_comm_iterator_next);
inline constexpr Routine<dbm::ProcessBatch> process_batch(Symbol::dbm_multiply_cpu_process_batch);
inline constexpr Routine<dbm::AllocatePromised> allocate_promised(
    Symbol::dbm_shard_allocate_promised_blocks);
}  // namespace original

// What takes the place of the first two. Batches come from many threads.
dbm::NextTick NextServedTick;
dbm::ProcessBatch ProcessServedBatch;

// What those need to know of this CP2K and this run.
struct DbmSettings {
  dbm::ShardData& DataOf(void* shard) const {
    return *reinterpret_cast<dbm::ShardData*>(static_cast<std::byte*>(shard) +
                                              layouts->dbm_shard_data_offset);
  }

  // Whether a batch is of the second pass that DBM_MULTIPLY_VERIFY asks for.
  bool Verifies(int options) const { return layouts->dbm_batch_has_options && (options & 1) != 0; }

  const Layouts* layouts;
  int (*num_threads)();  // Null without OpenMP.
  bool offloads_all;
};
const DbmSettings& Dbm();

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_DBM_SEAM_H_
