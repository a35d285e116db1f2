#include "base/block_cyclic.h"

#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace rankmux {
namespace {

TEST(CyclicAxisTest, AgreesWithDealingOutEachIndex) {
  std::mt19937 random(1);
  const auto draw = [&](int count) { return static_cast<int>(random() % count); };
  for (int trial = 0; trial < 500; ++trial) {
    CyclicAxis axis = {draw(40), 1 + draw(7), 1 + draw(5)};
    axis.offset = draw(axis.cycle());
    std::vector<int> held(axis.owners);
    int owner = axis.offset / axis.block, left = axis.block - axis.offset % axis.block;
    for (int index = 0; index < axis.size; ++index) {
      ASSERT_EQ(axis.OwnerOf(index), owner);
      ASSERT_EQ(axis.Slice(index, 1).OwnerOf(0), owner);
      ASSERT_EQ(axis.CountBelow(index, owner), held[owner]);
      ASSERT_EQ(axis.IndexAt(held[owner]++, owner), index);
      if (--left == 0) left = axis.block, owner = (owner + 1) % axis.owners;
    }
    for (int each = 0, before = 0; each < axis.owners; before += held[each++]) {
      ASSERT_EQ(axis.CountBefore(each), before);
      ASSERT_EQ(axis.CountOf(each), held[each]);
    }
  }
}

}  // namespace
}  // namespace rankmux
