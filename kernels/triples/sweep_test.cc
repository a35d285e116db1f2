#include "kernels/triples/sweep.h"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/triples/problem.h"

namespace rankmux::triples {
namespace {

// The number of the spin case, and the virtuals.
using Tuples = std::vector<std::array<int, 4>>;

int NumberOf(const SpinCase& spin_case) {
  return 2 * spin_case.spin_of_bc + (spin_case.spins == Spins::kMixed ? 1 : 0);
}

Tuples AllTuples(const Layout& layout) {
  Tuples all;
  for (const SpinCase& spin_case : SpinCasesOf(layout)) {
    const int nv = layout.nv[spin_case.spin_of_bc];
    for (int n = 0; n < layout.nv[spin_case.spin_of_a] * nv * nv; ++n) {
      const int a = n / nv / nv, b = n / nv % nv, c = n % nv;
      if (layout.is_open ? b < c && (a < b || spin_case.spins == Spins::kMixed)
                         : a <= b && b <= c && a < c)
        all.push_back({NumberOf(spin_case), a, b, c});
    }
  }
  return all;
}

void AddByColumns(const Box& box, Tuples& tuples) {
  const auto& [as, bs, cs] = box.spans;
  for (int a = as.begin; a < as.end; ++a) {
    for (int c = cs.begin; c < cs.end; ++c) {
      const Span run = box.RunOfB(a, c);
      for (int b = run.begin; b < run.end; ++b)
        tuples.push_back({NumberOf(box.spin_case), a, b, c});
    }
  }
}

TEST(SweepTest, BoxesCoverAnyRangeOnceByRowsAndByColumns) {
  std::mt19937 random(1);
  const auto draw = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  for (int trial = 0; trial < 3000; ++trial) {
    Problem problem = {1, draw(1, 12)};
    if (trial % 2 == 1)
      problem = {.no = draw(0, 4), .nv = draw(0, 8), .beta = {{draw(0, 4), draw(0, 8)}}};
    const Layout layout = problem.layout();
    const Tuples all = AllTuples(layout);
    ASSERT_EQ(NumTuples(layout), all.size());
    const int first = draw(0, 1) * draw(0, static_cast<int>(all.size()));
    const int end = std::min<int>(static_cast<int>(all.size()), first + draw(0, 1 << draw(0, 10)));
    const BoxShape shape = {draw(1, 5), draw(1, 13)};

    Sweep sweep(layout, Range(first, end - first), shape, [] { return false; });
    Tuples by_rows, by_columns;
    while (const auto box = sweep.Next()) {
      const auto& [as, bs, cs] = box->spans;
      ASSERT_LE(as.size(), shape.depth);
      ASSERT_LE(std::max(bs.size(), cs.size()), shape.side);
      ASSERT_LE(as.end, layout.nv[box->spin_case.spin_of_a]);
      ASSERT_LE(std::max(bs.end, cs.end), layout.nv[box->spin_case.spin_of_bc]);
      box->ForEachTuple([&](Tuple tuple) {
        by_rows.push_back({NumberOf(box->spin_case), tuple.a, tuple.b, tuple.c});
      });
      AddByColumns(*box, by_columns);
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
  Sweep sweep(Problem{1, 3}.layout(), {0, 3}, {}, [] { return false; });
  std::vector<Box> boxes;
  while (const auto box = sweep.Next()) boxes.push_back(*box);
  ASSERT_EQ(boxes.size(), 3);
  sweep.Add(boxes[2], {1, 1});
  sweep.Add(boxes[1], {-1e40, 2});
  sweep.Add(boxes[0], {1e40, 4});
  EXPECT_EQ(sweep.energies().t, 1);
  EXPECT_EQ(sweep.energies().ct, 7);
}

TEST(PartsTest, OfAnOpenShellAreConsecutiveAndHaveEqualWork) {
  const Layout layout = Problem{.no = 9, .nv = 40, .beta = {{5, 44}}}.layout();
  const auto flops_of = [&](Range range) {
    double flops = 0;
    for (const Stretch& stretch : StretchesOf(layout, range))
      flops += static_cast<double>(stretch.count) * FlopsPerTuple(layout, stretch.spin_case);
    return flops;
  };
  const Range all = {100, NumTuples(layout) - 200};
  uint64_t next = all.first;
  for (int part = 0; part < 7; ++part) {
    const Range range = PartOf(layout, all, part, 7);
    EXPECT_EQ(range.first, next);
    EXPECT_NEAR(flops_of(range) / flops_of(all), 1.0 / 7, 1e-4);
    next += range.count;
  }
  EXPECT_EQ(next, all.first + all.count);
}

}  // namespace
}  // namespace rankmux::triples
