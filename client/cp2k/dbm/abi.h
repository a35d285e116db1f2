// What the shim knows of DBM, CP2K's library for block-sparse matrices. A multiplication goes
// through ticks, the steps in which ranks exchange their blocks of A and B.

#ifndef RANKMUX_CLIENT_CP2K_DBM_ABI_H_
#define RANKMUX_CLIENT_CP2K_DBM_ABI_H_

#include <algorithm>
#include <cstdint>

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

// The public interface, whose objects are opaque. Indices count from zero.
using Multiply = void(bool transa, bool transb, double alpha, const void* a, const void* b,
                      double beta, void* c, bool retain_sparsity, double filter_eps, int64_t* flop);
using NewDistribution = void(void** distribution, int fortran_communicator, int rows, int columns,
                             const int* row_owners, const int* column_owners);
using GetList = void(const void* object, int* count, const int** list);
using GetDistribution = void*(const void* matrix);
using Count = int(const void* object);
using IteratorStart = void(void** iterator, const void* matrix);
using NextBlock = void(void* iterator, int* row, int* column, double** block, int* rows,
                       int* columns);
using ReserveBlocks = void(void* matrix, int count, const int* rows, const int* columns);
using Create = void(void** matrix, void* distribution, const char* name, int rows, int columns,
                    const int* row_sizes, const int* column_sizes);

}  // namespace rankmux::cp2k::dbm

#endif  // RANKMUX_CLIENT_CP2K_DBM_ABI_H_
