// Dense calls over the segments of several sessions, and the cache of their operands.

#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "kernels/backend/reference_backend.h"
#include "server/handlers/test_member.h"

namespace rankmux::server {
namespace {

using absl::StatusCode;
using absl::StrCat;
using absl::StrFormat;
using Values = std::vector<double>;
using ::testing::ElementsAre;

class DenseTest : public testing::Test {
 protected:
  DenseTest() { other_.Join(group_); }

  // Multiplies {{1, 2}, {3, 4}}, of which each session has a row, by the column {5, 6}.
  std::string Product(const std::string& key = "", bool has_parts = true) {
    const std::string parts =
        StrCat("parts ", leader_.Put(Values{1, 2}), " parts ", other_.Put(Values{3, 4}));
    const std::string b = leader_.Put(Values{5, 6});
    return StrFormat(
        "group: %d dense_call { a { rows { size: 2 block: 1 owners: 2 } columns { size: 2 } %s "
        "key: '%s' } "
        "b { rows { size: 2 } columns { size: 1 } parts %s } "
        "c { rows { size: 2 } columns { size: 1 } parts %s } alpha { real: 1 } cache: %d }",
        handle_, has_parts ? parts : "", key, b, leader_.Put(Values(2)), cache_);
  }

  static bool Has(Member& member, uint64_t cache, const std::string& key) {
    return member.client.Ask(StrFormat("find_matrices { cache: %d keys: '%s' }", cache, key))
        .found(0);
  }

  ReferenceBackend backend_;
  Service service_{"reference", backend_, {}};
  Member leader_{service_}, other_{service_};
  const v1::Reply created_ = leader_.client.Ask("create_group {}");
  const uint64_t group_ = created_.grant(), handle_ = created_.handle();
  uint64_t cache_ = leader_.client.Make("open_matrix_cache {}");
};

TEST_F(DenseTest, AKeyStandsForTheParts) {
  EXPECT_EQ(leader_.client.Ask(Product("k", false)).dense(), v1::DENSE_OUTCOME_NOT_CACHED);
  EXPECT_THAT(leader_.Get<double>(0, 2), ElementsAre(0, 0));
  for (const bool has_parts : {true, false}) {
    const v1::Reply reply = leader_.client.Ask(Product("k", has_parts));
    EXPECT_EQ(reply.dense(), v1::DENSE_OUTCOME_DONE) << reply.message();
    EXPECT_THAT(leader_.Get<double>(0, 2), ElementsAre(17, 39));
  }
}

TEST_F(DenseTest, AKeyOfAnotherSizeIsNotFound) {
  leader_.client.Ask(Product("k"));
  const std::string wider = StrFormat(
      "dense_call { routine: DENSE_ROUTINE_SOLVE cache: %d "
      "a { rows { size: 3 } columns { size: 3 } form: DENSE_FORM_TRIANGULAR key: 'k' } "
      "c { rows { size: 3 } columns { size: 1 } parts %s } }",
      cache_, leader_.Put(Values(3)));
  const v1::Reply reply = leader_.client.Ask(wider);
  EXPECT_EQ(reply.dense(), v1::DENSE_OUTCOME_NOT_CACHED) << reply.message();
}

TEST_F(DenseTest, AllSessionsShareOneCache) {
  leader_.client.Ask(Product("k"));
  const uint64_t others = other_.client.Make("open_matrix_cache {}");
  leader_.client.Make(StrFormat("release { handle: %d }", cache_));
  EXPECT_TRUE(Has(other_, others, "k"));
  EXPECT_FALSE(Has(other_, others, "l"));
  EXPECT_THAT(leader_.client.Ask(Product("k")), IsRefused(StatusCode::kNotFound, "cache"));
}

TEST_F(DenseTest, WhatIsInvalidIsRefusedByName) {
  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
           {"owners: 2", "owners: 3", "a has 2 parts, for 3 owners"},
           {"owners: 2", "owners: 2 offset: 2", "a.rows.offset is 2, outside 0..1"},
           {"block: 1", "block: 2", "part 0 of a has 2 values, and needs 4"},
           {"block: 1", "block: 1000000000", "their product must be in"},
           {"block: 1", "block: -1", "their product must be in"},
           {"a { rows { size: 2", "a { rows { size: -2", "a has -2 rows"},
           {"b {", "b { op: DENSE_OP_ADJOINT", "op(b) 1 x 2 and c 2 x 1, which do not fit"},
           {"b {", "b { form: DENSE_FORM_HERMITIAN", "b is 2 x 1, and its form is square"},
           {"b {", "b { form: 9", "b: form is 9"},
           {"c {", "c { key: 'k'", "c: key has 1 bytes, and the limit is 0"},
           {"c {", "c { op: DENSE_OP_ADJOINT", "takes no op on c"},
           {"real: 1", "imaginary: 1", "alpha or beta is complex"},
           {"alpha", "complex: true alpha", "part 0 of a has 2 values, and needs 4"},
           {"alpha", "routine: DENSE_ROUTINE_FACTORISE alpha", "this routine takes no a"},
           {"alpha", "routine: DENSE_ROUTINE_SOLVE alpha", "takes no a of form 0"},
           {"alpha", "routine: 7 alpha", "routine is 7"}}) {
    EXPECT_THAT(leader_.client.Ask(absl::StrReplaceAll(Product(), {{from, to}})),
                IsRefused(StatusCode::kInvalidArgument, message));
  }
  EXPECT_THAT(leader_.client.Ask(Product("", false)),
              IsRefused(StatusCode::kInvalidArgument, "a has neither parts nor a key"));
}

}  // namespace
}  // namespace rankmux::server
