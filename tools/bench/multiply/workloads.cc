#include "tools/bench/multiply/workloads.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "tools/common/bad_input.h"

namespace rankmux::tools {
namespace {

// Appends a block to an array, and returns its offset.
int64_t Append(size_t& length, int64_t rows, int64_t columns) {
  return static_cast<int64_t>(std::exchange(length, length + rows * columns));
}

}  // namespace

Shape ParseShape(const std::string& text) {
  constexpr int kLargest = 4096;
  const auto bad = [&] {
    return BadInput("--shapes: " + text + " is not MxNxK with sizes in 1.." +
                    std::to_string(kLargest));
  };
  const std::vector<std::string> parts = absl::StrSplit(absl::AsciiStrToLower(text), 'x');
  Shape shape;
  if (parts.size() != shape.size()) throw bad();
  for (size_t i = 0; i < shape.size(); ++i) {
    for (const std::string_view word : absl::StrSplit(parts[i], '/')) {
      int& size = shape[i].emplace_back();
      if (!absl::SimpleAtoi(word, &size) || size < 1 || size > kLargest) throw bad();
    }
  }
  return shape;
}

MultiplyBatch DbmWorkload(const Shape& shape, int depth, int tasks) {
  std::mt19937 random(1);
  const auto draw = [&](int dimension) {
    return shape[dimension][random() % shape[dimension].size()];
  };
  const int side = static_cast<int>(std::ceil(std::sqrt(4.0 * tasks / depth)));
  std::vector<int> ms(side), ns(side);
  std::ranges::generate(ms, [&] { return draw(0); });
  std::ranges::generate(ns, [&] { return draw(1); });

  MultiplyBatch batch;
  std::map<std::pair<int, int>, int64_t> c_blocks;
  while (std::ssize(batch.tasks) < tasks) {
    const int k = draw(2);
    const auto fill_half = [&](const std::vector<int>& sizes, size_t& length) {
      std::map<int, int64_t> blocks;
      for (int i = 0; i < side; ++i) {
        if (random() % 2 == 0) blocks[i] = Append(length, sizes[i], k);
      }
      return blocks;
    };
    const auto a_blocks = fill_half(ms, batch.a_length), b_blocks = fill_half(ns, batch.b_length);
    for (const auto& [i, a] : a_blocks) {
      for (const auto& [j, b] : b_blocks) {
        if (std::ssize(batch.tasks) == tasks) break;
        const auto [c, is_new] = c_blocks.try_emplace({i, j});
        if (is_new) c->second = Append(batch.c_length, ms[i], ns[j]);
        batch.tasks.push_back({ms[i], ns[j], k, 0, a, b, c->second});
      }
    }
  }
  return batch;
}

MultiplyBatch LibsmmAccWorkload(int size) {
  constexpr size_t kTasks = 16005, kOperands = 10000, kResults = 1000;
  const int64_t area = int64_t{size} * size;
  std::mt19937 random(1);
  const auto operand = [&] { return static_cast<int64_t>(random() % kOperands) * area; };
  MultiplyBatch batch = {
      .a_length = kOperands * area, .b_length = kOperands * area, .c_length = kResults * area};
  for (int64_t run = 0; batch.tasks.size() < kTasks; ++run) {
    for (auto left = 4 + random() % 24; left > 0 && batch.tasks.size() < kTasks; --left) {
      batch.tasks.push_back(
          {size, size, size, 0, operand(), operand(), std::min<int64_t>(run, kResults - 1) * area});
    }
  }
  return batch;
}

double FlopsOf(const MultiplyBatch& batch) {
  double flops = 0;
  for (const rankmux_multiply_task& task : batch.tasks) flops += 2.0 * task.m * task.n * task.k;
  return flops;
}

double LeastBytesOf(const MultiplyBatch& batch) {
  std::map<std::pair<char, int64_t>, double> blocks;
  for (const rankmux_multiply_task& task : batch.tasks) {
    blocks[{'a', task.offset_a}] = 1.0 * task.m * task.k;
    blocks[{'b', task.offset_b}] = 1.0 * task.n * task.k;
    blocks[{'c', task.offset_c}] = 2.0 * task.m * task.n;
  }
  double doubles = 0;
  for (const auto& [block, size] : blocks) doubles += size;
  return doubles * sizeof(double);
}

}  // namespace rankmux::tools
