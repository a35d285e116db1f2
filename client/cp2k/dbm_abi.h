// What the shim knows of DBM, CP2K's library for block-sparse matrices.

#ifndef RANKMUX_CLIENT_CP2K_DBM_ABI_H_
#define RANKMUX_CLIENT_CP2K_DBM_ABI_H_

#include <algorithm>
#include <cstddef>
#include <optional>

#include "client/cp2k/abi.h"

namespace rankmux::cp2k::dbm {

struct Task {
  int m, n, k;
  int offset_a, offset_b, offset_c;
};

// The blocks of A or of B that a rank holds during one tick.
struct Pack {
  int nblocks, data_size;
  const void* blocks;
  double* data;
};

// The first members of what steps through the ticks of a multiplication.
struct Iterator {
  int nticks, next_tick;
};

// The values of a shard, the part of C that one thread works on. New blocks are promised first, and
// get their memory later.
struct ShardData {
  int promised, allocated, size;
  double* data;

  int extent() const { return std::max(promised, size); }
};

// What differs between releases.
struct Layout {
  // Empty for a development version, whose number does not tell.
  static std::optional<Layout> Of(const Release& release) {
    if (!release.IsKnown() || release.development) return std::nullopt;
    const bool recent = release.IsAtLeast(2025, 2);
    return Layout{recent ? 32 : 40, recent ? 30000 : 10000, release.IsAtLeast(2026, 1)};
  }

  ShardData& DataOf(void* shard) const {
    return *reinterpret_cast<ShardData*>(static_cast<std::byte*>(shard) + data_offset);
  }

  // Whether a batch is of the second pass that DBM_MULTIPLY_VERIFY asks for.
  bool Verifies(int options) const { return has_options && (options & 1) != 0; }

  int data_offset;
  int full_batch;    // A shorter one is a shard's last of the tick.
  bool has_options;  // If not, that argument holds garbage.
};

using NextTick = bool(Iterator* iterator, Pack** a, Pack** b);
using ProcessBatch = void(int ntasks, const Task* tasks, double alpha, const Pack* a, const Pack* b,
                          void* shard, int options);
using AllocatePromised = void(void* shard);

}  // namespace rankmux::cp2k::dbm

#endif  // RANKMUX_CLIENT_CP2K_DBM_ABI_H_
