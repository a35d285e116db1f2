#include "client/core/descriptor.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace rankmux::client {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using First = rankmux_multiply_desc;

// What a later release might make of it.
struct Later {
  size_t size;
  double alpha;
  rankmux_array a, b, c;
  size_t ntasks;
  const rankmux_multiply_task* tasks;
  double beta;
};

TEST(Descriptor, OfAnOlderProgramGetsZerosForWhatItLacks) {
  const Later given = {.size = sizeof(First), .alpha = 2, .beta = 3};
  const Later read = Upgraded(&given, sizeof(First));
  EXPECT_EQ(read.alpha, 2);
  EXPECT_EQ(read.beta, 0);
}

TEST(Descriptor, OfANewerProgramIsTakenUnlessItSetsANewField) {
  Later given = {.size = sizeof given, .alpha = 2};
  const auto read = [&] { return Upgraded(reinterpret_cast<First*>(&given), sizeof(First)); };
  EXPECT_EQ(read().alpha, 2);
  given.beta = 3;
  EXPECT_THAT(read, ThrowsMessage<Error>(HasSubstr("a field is set past the 56 bytes")));
}

TEST(Descriptor, NeedsASizeThatAReleaseCouldHave) {
  for (const size_t size : {size_t{0}, sizeof(First) - 8, size_t{1} << 40}) {
    const First given = {.size = size};
    EXPECT_THAT([&] { Upgraded(&given, sizeof(First)); },
                ThrowsMessage<Error>(HasSubstr("not the descriptor's sizeof, 56")));
  }
}

}  // namespace
}  // namespace rankmux::client
