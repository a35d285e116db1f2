#include "base/status.h"

#include "gtest/gtest.h"

namespace rankmux {
namespace {

struct Sticky {
  absl::Status Report() const {
    RETURN_IF_ERROR(status_);
    return absl::UnknownError("went on");
  }

  absl::Status status_;
};

TEST(ReturnIfErrorTest, SeesAMemberNamedStatus) {
  EXPECT_EQ(Sticky{absl::NotFoundError("stuck")}.Report(), absl::NotFoundError("stuck"));
  EXPECT_EQ(Sticky().Report(), absl::UnknownError("went on"));
}

}  // namespace
}  // namespace rankmux
