// Transforms and functionals over the memory of several sessions, and what is refused of them.

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "kernels/backend/reference_backend.h"
#include "server/handlers/test_member.h"

namespace rankmux::server {
namespace {

using absl::StrCat;
using absl::StrFormat;
using ::testing::DoubleNear;
using ::testing::Pointwise;
using Integers = std::vector<int32_t>;
using Values = std::vector<double>;

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

// Its grids have four points along x.
class FieldsTest : public testing::Test {
 protected:
  FieldsTest() { other_.Join(group_.grant()); }

  v1::Reply Ask(const std::string& request) {
    return leader_.client.Ask(StrCat("group: ", group_.handle(), " ", request));
  }

  static std::string Box(int first, int extent, const std::string& values) {
    return StrFormat("boxes { first: [%d, 0, 0] extent: [%d, 1, 1] values %s } ", first, extent,
                     values);
  }
  static std::string Field(const std::string& parts) {
    return "{ npts: [4, 1, 1] " + parts + " } ";
  }
  static std::string Transform(const std::string& from, const std::string& to) {
    return "transform { inputs { field " + Field(from) + "} outputs { field " + Field(to) + "} }";
  }

  v1::Reply CreateWaves(const Integers& leaders, const Integers& others) {
    return Ask(StrCat("create_waves { npts: [4, 1, 1] slots ", leader_.Put(leaders), " slots ",
                      other_.Put(others), " }"));
  }

  // Each edit must turn a request that succeeds into one that is refused with that text.
  struct Fault {
    std::string good, bad, message;
  };
  void ExpectRefused(const std::string& request, const std::vector<Fault>& faults) {
    ASSERT_THAT(Ask(request), IsRefused(absl::StatusCode::kOk, ""));
    for (const auto& [good, bad, message] : faults) {
      std::string edited = request;
      edited.replace(edited.find(good), good.size(), bad);
      EXPECT_THAT(Ask(edited), IsRefused(kInvalid, message)) << bad;
    }
  }

  ReferenceBackend backend_;
  Service service_{"reference", backend_, {}};
  Member leader_{service_}, other_{service_};
  const v1::Reply group_ = leader_.client.Ask("create_group {}");
};

TEST_F(FieldsTest, EachSessionGetsItsOwnWaves) {
  const uint64_t waves = CreateWaves({3, 0}, {1, 2}).handle();
  const std::string boxes =
      Box(0, 2, leader_.Put(Values{5, 1})) + Box(2, 2, other_.Put(Values{1, 1}));
  const std::string lists = StrCat("waves: ", waves, " coefficients ", leader_.Put(Values(4)),
                                   " coefficients ", other_.Put(Values(4)));
  ASSERT_EQ(Ask(Transform(boxes, lists)).message(), "");
  EXPECT_THAT(leader_.Get<double>(0, 4), Pointwise(DoubleNear(1e-15), {1, 0, 2, 0}));
  EXPECT_THAT(other_.Get<double>(0, 4), Pointwise(DoubleNear(1e-15), {1, 0, 1, 0}));
}

TEST_F(FieldsTest, BoxesMayLieInAMembersArray) {
  const uint64_t array = other_.client.Make("create_array { length: 3 }");
  const std::string slice = StrFormat("{ array: %d offset: 8 bytes: 16 member: 1 }", array);
  ASSERT_EQ(Ask(Transform(Box(0, 4, leader_.Put(Values{1, 2, 3, 4})), Box(3, 2, slice))).message(),
            "");
  ExpectRefused(Transform(Box(1, 2, slice), Box(0, 4, leader_.Put(Values(4)))),
                {{"offset: 8", "offset: 16", "lie outside the array"},
                 {"member: 1", "member: 2", "names member 2"}});
  EXPECT_THAT(leader_.Get<double>(0, 4), Pointwise(DoubleNear(1e-14), {0, 4, 1, 0}));
  EXPECT_THAT(Ask(Transform(Box(1, 2, absl::StrReplaceAll(slice, {{"array", "segment"}})), "")),
              IsRefused(absl::StatusCode::kNotFound, "inputs"));
}

TEST_F(FieldsTest, BadSlotsAreNamed) {
  EXPECT_THAT(CreateWaves({0, 1}, {2, 4}), IsRefused(kInvalid, "a slot is 4, outside 0..3"));
  EXPECT_THAT(CreateWaves({0, -1}, {2, 3}), IsRefused(kInvalid, "a slot is -1"));
  EXPECT_THAT(CreateWaves({0, 1}, {3, 1}), IsRefused(kInvalid, "slots lacks 2"));
  EXPECT_THAT(CreateWaves({0, 1}, {2}),
              IsRefused(kInvalid, "slots has 3 waves, and the grid has 4"));
  EXPECT_THAT(Ask("create_waves { npts: [5, 1, 1] slots " + leader_.Put(Integers{0, 1, 4}) + " }"),
              IsRefused(kInvalid, "slots lacks 2"));
  EXPECT_THAT(Ask("create_waves { npts: [4096, 4096, 4096] }"),
              IsRefused(kInvalid, "the limit is"));
}

TEST_F(FieldsTest, BadTransformsAreNamed) {
  const std::string lists =
      StrCat("waves: ", CreateWaves({3, 0, 1}, {2}).handle(), " coefficients ",
             leader_.Put(Values(6)), " coefficients ", other_.Put(Values(2)));
  ExpectRefused(
      Transform(Box(1, 5, leader_.Put(Values(5))), lists),
      {{"npts: [4, 1, 1]", "npts: [4, 1]", "npts has 2 values"},
       {"npts: [4, 1, 1]", "npts: [4, 0, 1]", "inputs[0]: npts is 4 x 0 x 1"},
       {"npts: [4, 1, 1] waves", "npts: [1, 4, 1] waves", "and its waves have 4 x 1 x 1"},
       {"first: [1", "first: [4", "first[0] = 4, outside 0..3"},
       {"first: [1", "first: [-1", "first[0] = -1"},
       {"extent: [5, 1, 1]", "extent: [5, -1, -1]", "extent[1] = -1"},
       {"extent: [5, 1, 1]", "extent: [2147483647, 1, 1]", "outside 0..64"},
       {"extent: [5", "extent: [6", "6 x 1 x 1 points, and 5 values"},
       {"bytes: 48", "bytes: 40", "coefficients[0] has 5 doubles, for 3 waves"},
       {" coefficients", " coefficients {} coefficients", "3 lists of coefficients"},
       {"waves:", "boxes { first: [0, 0, 0] extent: [0, 0, 0] } waves:", "both boxes and waves"},
       {"inputs {", "inputs { derivative: 0", "needs reciprocal"},
       {"inputs {", "reciprocal: [1, 0, 0, 0, 1, 0, 0, 0, 1] inputs { derivative: 3",
        "derivative is 3"},
       {"inputs {", "reciprocal: 1 inputs {", "reciprocal has 1 values"},
       {"outputs {", "inputs {", "outputs has 0 terms"}});
}

TEST_F(FieldsTest, TheEnergyOfTheUniformGas) {
  // At a Wigner-Seitz radius of 1, Goedecker, Teter and Hutter's fit has -0.5175 Ha an electron.
  const double rho = 0.238732414637843;
  const v1::Reply reply =
      Ask("exchange_correlation { terms { functional: 'pade' scale: 1 } point_volume: 0.25 spins { "
          "rho " +
          Field(Box(0, 4, other_.Put(Values(4, rho)))) + "} }");
  EXPECT_NEAR(reply.xc().energy() / rho, -0.5175, 1e-4) << reply.message();
  EXPECT_THAT(reply.xc().virial(), testing::ElementsAreArray(Values(9)));
}

TEST_F(FieldsTest, BadFunctionalsAreNamed) {
  const std::string field = Field(Box(0, 4, leader_.Put(Values(4, 1))));
  ExpectRefused(
      "exchange_correlation { terms { functional: 'pbe_x' scale: 1 } "
      "reciprocal: [1, 0, 0, 0, 1, 0, 0, 0, 1] spins { rho " +
          field + "} }",
      {{"pbe_x", "b3lyp\\n", R"("b3lyp\n" is unknown)"},
       {"pbe_x", "r2scan_x", "spins[0] lacks tau"},
       {"terms { functional: 'pbe_x' scale: 1 }", "", "terms has 0 elements"},
       {"reciprocal: [1, 0, 0, 0, 1, 0, 0, 0, 1]", "", "needs reciprocal"},
       {"spins {", "xc_deriv: 7 spins {", "xc_deriv is 7, outside 0..6"},
       {"spins {", "xc_smooth_rho: 5 spins {", "xc_smooth_rho is 5, outside 0..4"},
       {"spins {", "spins { v_tau " + field, "does not depend on tau"},
       {"spins {", "spins { rho_waves " + field, "rho_waves must have waves"},
       {"spins {", "spins { v_rho { npts: [4, 2, 1] }", "v_rho has another npts"},
       {"spins {", "spins { rho " + field + "} spins { rho " + field + "} spins {",
        "spins has 3 elements"}});
}

}  // namespace
}  // namespace rankmux::server
