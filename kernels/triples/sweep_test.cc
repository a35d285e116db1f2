#include "kernels/triples/sweep.h"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace rankmux::triples {
namespace {

using Tuples = std::vector<std::array<int, 3>>;

Tuples AllTuples(int nv) {
  Tuples all;
  for (int n = 0; n < nv * nv * nv; ++n) {
    const int a = n / nv / nv, b = n / nv % nv, c = n % nv;
    if (a <= b && b <= c && a < c) all.push_back({a, b, c});
  }
  return all;
}

TEST(SweepTest, BoxesCoverAnyRangeOnceByRowsAndByColumns) {
  std::mt19937 random(1);
  const auto draw = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const int nv = draw(1, 12);
    const Tuples all = AllTuples(nv);
    ASSERT_EQ(NumTuples(nv), all.size());
    const int first = draw(0, 1) * draw(0, static_cast<int>(all.size()));
    const int end = std::min<int>(static_cast<int>(all.size()), first + draw(0, 1 << draw(0, 10)));
    const BoxShape shape = {draw(1, 5), draw(1, 13)};

    Sweep sweep(nv, first, end - first, shape, [] { return false; });
    Tuples by_rows, by_columns;
    while (const auto box = sweep.Next()) {
      const auto& [as, bs, cs] = box->spans;
      ASSERT_LE(as.size(), shape.depth);
      ASSERT_LE(std::max(bs.size(), cs.size()), shape.side);
      ASSERT_LE(std::max({as.end, bs.end, cs.end}), nv);
      box->ForEachTuple([&](Tuple tuple) { by_rows.push_back({tuple.a, tuple.b, tuple.c}); });
      for (int a = as.begin; a < as.end; ++a) {
        for (int c = cs.begin; c < cs.end; ++c) {
          const Span run = box->RunOfB(a, c);
          for (int b = run.begin; b < run.end; ++b) by_columns.push_back({a, b, c});
        }
      }
      sweep.Add(*box, {});
    }
    std::ranges::sort(by_rows);
    std::ranges::sort(by_columns);
    ASSERT_EQ(by_rows, Tuples(all.begin() + first, all.begin() + end));
    ASSERT_EQ(by_columns, by_rows);
    ASSERT_EQ(sweep.tuples_done(), by_rows.size());
  }
}

TEST(SweepTest, AddsInTheOrderOfTheBoxes) {
  Sweep sweep(3, 0, 3, {}, [] { return false; });
  std::vector<Box> boxes;
  while (const auto box = sweep.Next()) boxes.push_back(*box);
  ASSERT_EQ(boxes.size(), 3);
  sweep.Add(boxes[2], {1, 1});
  sweep.Add(boxes[1], {-1e40, 2});
  sweep.Add(boxes[0], {1e40, 4});
  EXPECT_EQ(sweep.energies().t, 1);
  EXPECT_EQ(sweep.energies().ct, 7);
}

}  // namespace
}  // namespace rankmux::triples
