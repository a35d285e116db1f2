#include "kernels/grid/gpu/taper.h"

#include "gtest/gtest.h"

namespace rankmux::grid::gpu {
namespace {

TEST(Taper, PortionsHoldEveryTaskAndNoneIsTooLarge) {
  for (const Taper taper : {Taper{1, 1}, {24, 24}, {15, 12}, {288, 96}}) {
    EXPECT_EQ(taper.Count(0), 0);
    for (const int tasks : {1, 23, 24, 25, 191, 192, 193, 20'481, 1 << 22}) {
      const int count = taper.Count(tasks);
      EXPECT_EQ(taper.Before(0, tasks), 0);
      EXPECT_EQ(taper.Before(count, tasks), tasks);
      for (int i = 0; i < count; ++i) {
        const int size = taper.Before(i + 1, tasks) - taper.Before(i, tasks);
        ASSERT_TRUE(0 <= size && size <= taper.largest) << i << " of " << tasks << " has " << size;
      }
    }
  }
}

TEST(Taper, PortionsShrinkFromTheLargestToTheSmallest) {
  constexpr Taper kTaper = {288, 96};
  constexpr int kCount = 1000, kTasks = 192 * kCount;
  ASSERT_EQ(kTaper.Count(kTasks), kCount);
  EXPECT_EQ(kTaper.Before(1, kTasks), 288);
  EXPECT_NEAR(kTasks - kTaper.Before(kCount - 1, kTasks), 96, 1);
}

}  // namespace
}  // namespace rankmux::grid::gpu
