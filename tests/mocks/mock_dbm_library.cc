#include <algorithm>
#include <cstdlib>
#include <random>
#include <string>

#include "tests/mocks/mock_dbm.h"

MockShard::Values& MockShard::values() {
  const char* version = std::getenv("MOCK_VERSION");
  return *reinterpret_cast<Values*>(
      &bytes[version != nullptr && version >= std::string("2025.2") ? 32 : 40]);
}

bool dbm_comm_iterator_next(MockIterator* iterator, MockPack** a, MockPack** b) {
  std::minstd_rand random(1 + iterator->itick);
  std::ranges::generate(iterator->values, [&] { return static_cast<int>(random() % 7) - 3; });
  if (iterator->itick == iterator->nticks) return false;
  ++iterator->itick;
  const int half = static_cast<int>(iterator->values.size() / 2);
  *a = &(iterator->a = {0, half, nullptr, iterator->values.data()});
  *b = &(iterator->b = {0, half, nullptr, iterator->values.data() + half});
  return true;
}

void dbm_shard_allocate_promised_blocks(MockShard* shard) {
  MockShard::Values& values = shard->values();
  if (values.promised <= values.size) return;
  auto* moved = new double[values.promised]();
  std::copy_n(values.data, values.size, moved);
  delete[] values.data;
  values = {values.promised, values.promised, values.promised, moved};
}

void dbm_multiply_cpu_process_batch(int ntasks, const MockTask* tasks, double alpha,
                                    const MockPack* a, const MockPack* b, MockShard* shard,
                                    int /*options*/) {
  if (ntasks == 0) return;
  dbm_shard_allocate_promised_blocks(shard);
  ++shard->batches_on_cpu;
  for (const MockTask* task = tasks; task != tasks + ntasks; ++task) {
    double* c = shard->values().data + task->offset_c;
    for (int l = 0; l < task->k; ++l) {
      for (int j = 0; j < task->n; ++j) {
        const double factor = alpha * b->data[task->offset_b + l * task->n + j];
        for (int i = 0; i < task->m; ++i)
          c[j * task->m + i] += factor * a->data[task->offset_a + l * task->m + i];
      }
    }
  }
}
