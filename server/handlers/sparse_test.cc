// Groups, and sparse products over the segments of several sessions.

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/backend/reference_backend.h"
#include "server/handlers/test_member.h"

namespace rankmux::server {
namespace {

using absl::StatusCode;
using absl::StrCat;
using absl::StrFormat;
using Integers = std::vector<int32_t>;
using Values = std::vector<double>;
using ::testing::ElementsAre;

std::string Part(Member& member, const Integers& blocks, const Values& values) {
  const std::string index = member.Put(blocks);
  return StrCat("{ blocks ", index, " values ", member.Put(values), " }");
}

class SparseTest : public testing::Test {
 protected:
  SparseTest() { membership_ = other_->Join(group_.grant()).handle(); }

  // Squares {{1, 2}, {3, 4}}, in blocks of one element. Each session has a row, and gets one.
  std::string Square(const std::string& more = "") {
    const std::string sizes = leader_.Put(Integers{1, 1});
    const std::string matrix = StrCat("{ parts ", Part(leader_, {0, 1, 0, 0}, {2, 1}), " parts ",
                                      Part(*other_, {1, 0, 1, 1}, {3, 4}), " }");
    return StrFormat(
        "group: %d sparse_multiply { rows { sizes %s owners %s num_owners: 2 } inner { sizes %s } "
        "columns { sizes %s } a %s b %s alpha: 1 %s }",
        group_.handle(), sizes, leader_.Put(Integers{0, 1}), sizes, sizes, matrix, matrix, more);
  }

  ReferenceBackend backend_;
  Service service_{"reference", backend_, {}};
  Member leader_{service_};
  std::optional<Member> other_{service_};
  const v1::Reply group_ = leader_.client.Ask("create_group {}");
  uint64_t membership_ = 0;
};

TEST_F(SparseTest, SharesThatFitTheirRoomsAreDelivered) {
  std::string request = Square("ROOMS");
  const std::string own = leader_.Put(Values(4));
  request.replace(request.find("ROOMS"), 5,
                  StrCat("rooms ", own, " rooms ", other_->Put(Values(5))));
  const v1::Reply reply = leader_.client.Ask(request);
  ASSERT_EQ(reply.shares_size(), 2) << reply.message();
  EXPECT_EQ(reply.handle(), 0);
  EXPECT_EQ(reply.shares(1).flops(), 8);
  EXPECT_THAT(leader_.Get<double>(16, 2), ElementsAre(7, 10));
  EXPECT_THAT(other_->Get<int32_t>(0, 4), ElementsAre(1, 0, 1, 1));
  EXPECT_THAT(other_->Get<double>(16, 3), ElementsAre(15, 22, 0));
}

TEST_F(SparseTest, OtherSharesAreFetchedUntilTheResultIsReleased) {
  const v1::Reply reply = leader_.client.Ask(Square());
  ASSERT_EQ(reply.shares_size(), 2) << reply.message();
  EXPECT_FALSE(reply.shares(1).delivered());

  Member stranger(service_);
  const auto fetch = [&](int share, size_t values) {
    return stranger.client.Ask(StrFormat("fetch_share { grant: %d share: %d to %s }", reply.grant(),
                                         share, Part(stranger, Integers(4), Values(values))));
  };
  EXPECT_EQ(fetch(1, 2).code(), 0);
  EXPECT_THAT(stranger.Get<double>(0, 2), ElementsAre(15, 22));
  EXPECT_THAT(fetch(1, 3),
              IsRefused(StatusCode::kInvalidArgument, "3 values, and the share has 2 and 2"));
  EXPECT_THAT(fetch(2, 2),
              IsRefused(StatusCode::kInvalidArgument, "share is 2, and the result has 2"));
  leader_.client.Make(StrFormat("release { handle: %d }", reply.handle()));
  EXPECT_THAT(fetch(1, 2), IsRefused(StatusCode::kDataLoss, "was released"));
}

TEST_F(SparseTest, OnlyTheLeaderCanNameTheSegmentsOfMembers) {
  const std::string theirs = other_->Put(Integers{1});
  const auto with_sizes = [](const std::string& region) {
    return StrCat("sparse_multiply { rows { sizes ", region, " } }");
  };
  const auto in_group = [&](const std::string& request) {
    return StrCat("group: ", group_.handle(), " ", request);
  };
  EXPECT_EQ(leader_.client.Ask(in_group(with_sizes(theirs))).code(), 0);
  EXPECT_THAT(leader_.client.Ask(with_sizes(theirs)),
              IsRefused(StatusCode::kInvalidArgument, "group"));
  EXPECT_THAT(other_->client.Ask(in_group(with_sizes(theirs))),
              IsRefused(StatusCode::kNotFound, "group"));
  EXPECT_THAT(leader_.client.Ask(in_group(with_sizes("{ segment: 1 bytes: 4 member: 2 }"))),
              IsRefused(StatusCode::kInvalidArgument, "names member 2, and the group has 1"));
  EXPECT_THAT(Member(service_).Join(group_.grant() + 1),
              IsRefused(StatusCode::kDataLoss, "has ended"));
}

TEST_F(SparseTest, AGroupEndsWhenAMemberLeaves) {
  const std::string request = Square();
  other_->client.Make(StrFormat("release { handle: %d }", membership_));
  EXPECT_THAT(leader_.client.Ask(request), IsRefused(StatusCode::kDataLoss, "has ended"));
  EXPECT_THAT(other_->Join(group_.grant()), IsRefused(StatusCode::kDataLoss, "has ended"));
}

TEST_F(SparseTest, AMemberThatGoesLeavesItsMemoryToTheRequestsUnderWay) {
  const std::string request = Square();
  const uint64_t under_way = leader_.client.Send(request);
  other_.reset();
  EXPECT_EQ(leader_.client.Await(under_way).shares_size(), 2);
  EXPECT_THAT(leader_.client.Ask(request), IsRefused(StatusCode::kDataLoss, "has ended"));
}

TEST_F(SparseTest, BadRequestsNameTheirCause) {
  const auto invalid = [](const char* cause) {
    return IsRefused(StatusCode::kInvalidArgument, cause);
  };
  const auto with_c = [&](const std::string& parts) {
    return leader_.client.Ask(Square("beta: 1 c { " + parts + " }"));
  };
  const std::string corner = "parts " + Part(*other_, {0, 0}, {1});
  EXPECT_THAT(with_c(corner + corner), invalid("c: the block at (0, 0) comes twice"));
  EXPECT_THAT(with_c("parts " + Part(*other_, {0, 2}, {1})),
              invalid("c: block 0 is at (0, 2), outside"));
  EXPECT_THAT(with_c("symmetry: 3"), invalid("c: symmetry is 3"));
  EXPECT_THAT(leader_.client.Ask(Square("rules: 3")), invalid("rules is 3"));
  EXPECT_THAT(leader_.client.Ask(Square("rooms {} rooms {} rooms {}")),
              invalid("3 rooms, for 2 shares"));
}

}  // namespace
}  // namespace rankmux::server
