// The seam for DBM's batches of block products. It serves each rank by itself, when
// product_seam.cc cannot serve the whole product.

#ifndef RANKMUX_CLIENT_CP2K_DBM_BATCH_SEAM_H_
#define RANKMUX_CLIENT_CP2K_DBM_BATCH_SEAM_H_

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

// These replace next_tick and process_batch. Batches come from many threads.
dbm::NextTick NextServedTick;
dbm::ProcessBatch ProcessServedBatch;

enum class Batches : uint8_t {
  kOffered,    // They go to the daemon where that pays.
  kKept,       // Their product has been declined and counted.
  kUncounted,  // CP2K computes their product to check or record it.
};

// Says what becomes of the batches while it lives.
class BatchPolicy {
 public:
  explicit BatchPolicy(Batches batches) { current_ = batches; }
  ~BatchPolicy() { current_ = Batches::kOffered; }
  BatchPolicy(const BatchPolicy&) = delete;
  BatchPolicy& operator=(const BatchPolicy&) = delete;

  static Batches current() { return current_; }

 private:
  static inline Batches current_ = Batches::kOffered;
};

// What the batch seam knows of this CP2K and this run.
struct DbmSettings {
  dbm::ShardData& DataOf(void* shard) const {
    return *reinterpret_cast<dbm::ShardData*>(static_cast<std::byte*>(shard) +
                                              layouts->dbm_shard_data_offset);
  }

  // Whether a batch is of the second pass that DBM_MULTIPLY_VERIFY asks for.
  bool Verifies(int options) const { return layouts->dbm_batch_has_options && (options & 1) != 0; }

  const Layouts* layouts;  // Null if DBM is left alone.
  int (*num_threads)();    // Null without OpenMP.
  bool offloads_all;
};
const DbmSettings& Dbm();

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_DBM_BATCH_SEAM_H_
