#include "kernels/multiply/validation.h"

#include "base/status.h"
#include "hwy/contrib/sort/vqsort.h"

namespace rankmux::multiply {
namespace {

absl::Status Check(int index, const Task& task, const Lengths& lengths) {
  const auto outside = [&](const char* array, int rows, int columns, int64_t offset,
                           int64_t length) {
    return Invalid("task %d: its %d x %d block at offset %d lies outside %s, which has %d doubles",
                   index, rows, columns, offset, array, length);
  };
  switch (FaultOf(task, lengths)) {
    case Fault::kNone:
      break;
    case Fault::kSize:
      return Invalid("task %d: m, n and k are %d, %d and %d, and each must be in 0..%d", index,
                     task.m, task.n, task.k, kMaxSize);
    case Fault::kVolume:
      return Invalid("task %d: m * n * k is %d * %d * %d, and the limit is %d", index, task.m,
                     task.n, task.k, kMaxVolume);
    case Fault::kA:
      return outside("a", task.m, task.k, task.a, lengths.a);
    case Fault::kB:
      return outside("b", task.n, task.k, task.b, lengths.b);
    case Fault::kC:
      return outside("c", task.m, task.n, task.c, lengths.c);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Task>> CheckAndSort(std::span<const Task> tasks,
                                               const Lengths& lengths) {
  std::vector<uint64_t> keys;
  keys.reserve(tasks.size());
  for (int i = 0; i < std::ssize(tasks); ++i) {
    RETURN_IF_ERROR(Check(i, tasks[i], lengths));
    if (!tasks[i].empty()) keys.push_back(KeyOf(tasks[i].c, i));
  }
  hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending());

  std::vector<Task> sorted;
  sorted.reserve(keys.size());
  int previous = -1;
  int64_t columns = 0;
  for (const uint64_t key : keys) {
    const Task& task = sorted.emplace_back(tasks[IndexOf(key)]);
    if (previous < 0 || tasks[previous].c_end() <= task.c) {
      columns = 0;
    } else if (const Task& other = tasks[previous];
               other.c != task.c || other.m != task.m || other.n != task.n) {
      return Invalid(
          "task %d: its %d x %d block at offset %d of c partly overlaps the %d x %d block of task "
          "%d at offset %d",
          IndexOf(key), task.m, task.n, task.c, other.m, other.n, previous, other.c);
    }
    previous = IndexOf(key);
    columns += task.k;
    if (columns > kMaxColumns) {
      return Invalid("task %d: the k of its block of c add up to %d, and the limit is %d", previous,
                     columns, kMaxColumns);
    }
  }
  return sorted;
}

}  // namespace rankmux::multiply
