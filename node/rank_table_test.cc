#include "node/rank_table.h"

#include <cstdlib>
#include <vector>

#include "gtest/gtest.h"

namespace rankmux::node {
namespace {

using Ranks = std::vector<int>;

class RankTableTest : public testing::Test {
 protected:
  static void SetUpTestSuite() { setenv("RANKMUX_DIR", testing::TempDir().c_str(), 1); }

  RankTable first_{"step", 3}, second_{"step", 3};
};

TEST_F(RankTableTest, RanksMustHaveEnteredWithTheSameSettings) {
  first_.Enter(0, 40);
  second_.Enter(1, 40);
  second_.Enter(2, 80);
  EXPECT_TRUE(first_.Has(Ranks{1, 0}, 40));
  EXPECT_FALSE(first_.Has(Ranks{0, 2}, 40));
  EXPECT_FALSE(second_.Has(Ranks{0, 2}, 80));
  EXPECT_FALSE(RankTable("another step", 3).Has(Ranks{0}, 40));
}

TEST_F(RankTableTest, ARankThatComesTooLateStaysAbsentForAll) {
  first_.Enter(0, 40);
  EXPECT_FALSE(first_.Has(Ranks{0, 1}, 40));
  second_.Enter(1, 40);
  EXPECT_FALSE(second_.Has(Ranks{0, 1}, 40));
}

TEST_F(RankTableTest, RanksOfAnotherWorldAreAbsent) {
  first_.Enter(0, 40);
  EXPECT_FALSE(first_.Has(Ranks{0, -32766}, 40));
  EXPECT_FALSE(first_.Has(Ranks{0, 3}, 40));
}

}  // namespace
}  // namespace rankmux::node
