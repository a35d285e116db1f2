// Usage: mock_dbm [GATE]
//
// Multiplies as DBM does: in three ticks, on two threads, each with a shard that gains a block in
// every batch. It prints an exact checksum, and how many of the six batches CP2K's code has done.
// After the first tick it prints "waiting", and waits until the file GATE exists.
//
// MOCK_SIZE and MOCK_TASKS size a batch, MOCK_OPTIONS is its last argument, and with MOCK_OVERLAP
// two blocks of the second tick overlap.

#include "tests/mocks/mock_dbm.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <thread>

namespace {

int Setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : otherwise;
}

void Multiply(const MockPack& a, const MockPack& b, int tick, int seed, MockShard& shard) {
  const int size = Setting("MOCK_SIZE", 3), area = size * size,
            options = Setting("MOCK_OPTIONS", 2);
  std::minstd_rand random(seed);
  const auto block = [&](int length) {
    return static_cast<int>(random() % (length / area)) * area;
  };
  shard.values().promised += area;
  std::vector<MockTask> tasks(Setting("MOCK_TASKS", 50));
  for (MockTask& task : tasks) {
    task = {
        size, size, size, block(a.data_size), block(b.data_size), block(shard.values().promised)};
  }
  if (tick == 2 && Setting("MOCK_OVERLAP", 0) != 0) tasks[0].offset_c = 1;
  dbm_multiply_cpu_process_batch(static_cast<int>(tasks.size()), tasks.data(), -0.5, &a, &b, &shard,
                                 options);
  std::ranges::fill(tasks, MockTask());
  dbm_multiply_cpu_process_batch(0, tasks.data(), -0.5, &a, &b, &shard, options);
}

}  // namespace

int main(int argc, char** argv) {
  const int size = Setting("MOCK_SIZE", 3);
  MockIterator iterator = {3, 0, std::vector<double>(size_t{8} * size * size)};
  std::array<MockShard, 2> shards;
  shards[0].values() = {size * size, 1, 1, new double[1]{1000}};

  for (MockPack *a = nullptr, *b = nullptr; dbm_comm_iterator_next(&iterator, &a, &b);) {
    const int tick = iterator.itick;
    std::thread other([&] { Multiply(*a, *b, tick, 2 * tick, shards[0]); });
    Multiply(*a, *b, tick, 2 * tick + 1, shards[1]);
    other.join();
    if (argc == 1 || tick > 1) continue;
    std::puts("waiting");
    std::fflush(stdout);
    while (access(argv[1], F_OK) != 0) usleep(1000);
  }

  double checksum = 0;
  for (MockShard& shard : shards) {
    for (int i = 0; i < shard.values().size; ++i) checksum += (1 + i % 97) * shard.values().data[i];
    delete[] shard.values().data;
  }
  std::printf("checksum %.1f\n%d on the CPU\n", checksum,
              shards[0].batches_on_cpu + shards[1].batches_on_cpu);
}
