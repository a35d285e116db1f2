// What the shim knows of DBM, CP2K's library for block-sparse matrices. A multiplication goes
// through ticks, the steps in which ranks exchange their blocks of A and B.

#ifndef RANKMUX_CLIENT_CP2K_DBM_ABI_H_
#define RANKMUX_CLIENT_CP2K_DBM_ABI_H_

#include <algorithm>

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

// The values of a shard, the part of C that one thread works on. A new block is first only counted
// in `promised`, and gets its memory later.
struct ShardData {
  int promised, allocated, size;
  double* data;

  int extent() const { return std::max(promised, size); }
};

using NextTick = bool(Iterator* iterator, Pack** a, Pack** b);
using ProcessBatch = void(int ntasks, const Task* tasks, double alpha, const Pack* a, const Pack* b,
                          void* shard, int options);
using AllocatePromised = void(void* shard);

}  // namespace rankmux::cp2k::dbm

#endif  // RANKMUX_CLIENT_CP2K_DBM_ABI_H_
