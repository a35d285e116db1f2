// The self-test's cases of block products.

#include "kernels/backend/self_test.h"

#include <algorithm>
#include <vector>

#include "base/random_values.h"
#include "base/status.h"
#include "kernels/multiply/engine.h"

namespace rankmux::multiply {
namespace {

using enum SelfTest;

// A C block for each pair of `sides`, with `terms` tasks on it.
struct Products {
  SelfTestCase::Outputs operator()(Worker& worker) const {
    constexpr int kLongestK = 19;
    std::vector<Task> tasks;
    int64_t c_length = 0;
    for (const int m : sides) {
      for (const int n : sides) {
        for (int t = 0; t < terms; ++t)
          tasks.push_back(
              {.m = m, .n = n, .k = 1 + (m + t) % kLongestK, .a = t, .b = t, .c = c_length});
        c_length += int64_t{m} * n;
      }
    }
    const int64_t pack_length = terms + kLongestK * std::ranges::max(sides);
    std::vector<std::unique_ptr<DeviceArray>> arrays;
    for (const int64_t length : {pack_length, pack_length, c_length}) {
      DeviceArray& array = *arrays.emplace_back(worker.arrays->NewArray());
      RETURN_IF_ERROR(worker.arrays->Grow(array, length));
      RETURN_IF_ERROR(worker.arrays->Write(array.span(), RandomValues(arrays.size(), length)));
    }
    const Batch batch = {tasks, -0.5, arrays[0]->span(), arrays[1]->span(), arrays[2]->span()};
    ASSIGN_OR_RETURN(const auto verdicts, worker.engine<Engine>().Run({&batch, 1}, {}));
    RETURN_IF_ERROR(verdicts[0]);
    std::vector<double> c(c_length);
    RETURN_IF_ERROR(worker.arrays->Read(batch.c, c));
    return std::vector<std::vector<double>>{c};
  }

  std::vector<int> sides;
  int terms;
};

const SelfTestRegistration kRegistration(
    Engine::kKind,
    {{kShort, "block products", Products{{5, 23, 70}, 3}},
     {kFull, "block products of many shapes", Products{{1, 13, 32, 47, 64, 97, 128, 190}, 4}},
     {kFull, "block products with long sums", Products{{9, 80}, 900}}});

}  // namespace
}  // namespace rankmux::multiply
