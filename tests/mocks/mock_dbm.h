// CP2K's DBM as the shim meets it, declared apart from what the shim believes.

#ifndef RANKMUX_TESTS_MOCKS_MOCK_DBM_H_
#define RANKMUX_TESTS_MOCKS_MOCK_DBM_H_

#include <array>
#include <cstddef>
#include <vector>

struct MockTask {
  int m, n, k, offset_a, offset_b, offset_c;
};

struct MockPack {
  int nblocks, data_size;
  void* blocks;
  double* data;
};

// Like CP2K's, it receives the packs of every tick into the same memory.
struct MockIterator {
  int nticks, itick;
  std::vector<double> values;
  MockPack a, b;
};

struct MockShard {
  struct Values {
    int promised, allocated, size;
    double* data;
  };

  // Where the release in MOCK_VERSION has them.
  Values& values();

  alignas(Values) std::array<std::byte, 64> bytes = {};
  int batches_on_cpu = 0;
};

extern "C" {
bool dbm_comm_iterator_next(MockIterator* iterator, MockPack** a, MockPack** b);
void dbm_shard_allocate_promised_blocks(MockShard* shard);
void dbm_multiply_cpu_process_batch(int ntasks, const MockTask* tasks, double alpha,
                                    const MockPack* a, const MockPack* b, MockShard* shard,
                                    int options);
}

#endif  // RANKMUX_TESTS_MOCKS_MOCK_DBM_H_
