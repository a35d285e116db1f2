// Real CP2K under rankmux, against the same binary without it.

#include <csignal>

#include "tests/cp2k/cp2k_fixture.h"

namespace rankmux::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

TEST(Cp2kOutput, AComparisonFailsUnlessItHasNumbersThatAgree) {
  const std::string plain = " STRESS|      x   1.0E+00   2.0E+00   3.0E+00\n";
  EXPECT_TRUE(Agree(plain, plain, kStressLines, 0));
  EXPECT_FALSE(Agree(absl::StrReplaceAll(plain, {{"2.0", "2.1"}}), plain, kStressLines, 0.01));
  EXPECT_FALSE(Agree("", plain, kStressLines, 1));
  EXPECT_FALSE(Agree(plain, plain, kForceLines, 1));
}

TEST_F(Cp2kTest, DynamicsOnTwoThreads) { ExpectServedRightly({"radical_dynamics", 1, 2}); }
TEST_F(Cp2kTest, TauInATriclinicCell) { ExpectServedRightly({"tau_triclinic"}); }
TEST_F(Cp2kTest, ARankWithNoTask) { ExpectServedRightly({"lone_atom", 2}); }
TEST_F(Cp2kTest, DistributedGridsWithALauncherForEachRank) {
  ExpectServedRightly({"split_grids", 4, 1, true});
}

TEST_F(Cp2kTest, EveryProductOfDbcsrOnOneToFourRanks) {
  for (Cp2kRun run : {Cp2kRun{"orbital_transformation", 1, 2},
                      {"linear_scaling", 2},
                      {"orbital_transformation", 3},
                      {"linear_scaling", 4, 1, true}}) {
    SCOPED_TRACE(run.input + " on " + std::to_string(run.ranks));
    run.grid_section = "";
    fs::path out;
    const Outcome outcome =
        Start(run, Launcher({"--strict", "--offload", "dbcsr=all"}), out)->Wait();
    ASSERT_THAT(outcome, Succeeds());
    EXPECT_THAT(outcome.err,
                ::testing::ContainsRegex("dbcsr: [1-9][0-9]+ served in .* 0 declined"));
    ExpectLikePlain(run, out);
  }
}

TEST_F(Cp2kTest, VerifyCoversEveryKind) {
  const std::string summary = NewFolder() / "summary.json";
  fs::path out;
  const Words flags = {"--verify", "--offload", "all", "--summary", summary};
  ASSERT_THAT(
      Start({.input = "linear_scaling", .ranks = 2, .grid_section = ""}, Launcher(flags), out)
          ->Wait(),
      Succeeds());
  const nlohmann::json kinds = nlohmann::json::parse(ReadFile(summary))["kinds"];
  for (const char* kind : {"grid", "dbcsr"}) {
    EXPECT_GT(kinds[kind]["largest_difference"], 0) << kind;
    EXPECT_LT(kinds[kind]["largest_difference"], 1e-12) << kind;
  }
}

TEST_F(Cp2kTest, FaultsInGroupCallsChangeNoResult) {
  if (!HasMpi()) GTEST_SKIP() << "this CP2K has no MPI";
  const Cp2kRun run = {.input = "linear_scaling", .ranks = 2, .grid_section = ""};
  for (const auto& [fault, exchange] : {std::pair{"kill_daemon", 201},
                                        {"kill_daemon", 202},
                                        {"kill_daemon", 203},
                                        {"kill_daemon", 204},
                                        {"refuse_memory", 1}}) {
    fs::path out;
    const Words launcher =
        Words{"env"} + Fault(fault, 1, exchange) + Launcher({"--offload", "all"});
    ASSERT_THAT(Start(run, launcher, out)->Wait(), Exits(0, std::string("fault: ") + fault));
    ExpectLikePlain(run, out);
  }
}

TEST_F(Cp2kTest, BlockProductsOnTwoRanks) {
  const Cp2kRun run = {"block_products", 2};
  fs::path plain;
  ASSERT_THAT(Start(run, {}, plain)->Wait(), Succeeds());
  EXPECT_TRUE(Agree(ServeProducts(run, {"--dbm", "all"}), ReadFile(plain), kChecksumLines, 1e-5));
}

// The results of the next two are those of CP2K 2026.2 alone, on one rank.
TEST_F(Cp2kTest, DbmChecksums) {
  REQUIRE_FULL_DATA(data);
  inputs_ = data / "multiply";
  for (const int threads : {1, 2}) {
    EXPECT_THAT(
        NumbersOn(ServeProducts({"dbm_test", 1, threads}, {"--dbm", "all"}), kChecksumLines),
        Pointwise(DoubleNear(1e-5), {423899245.373647, 200571563.969541, 426707933.180285}));
  }
}

TEST_F(Cp2kTest, RiHfxOnTwoRanks) {
  REQUIRE_FULL_DATA(data);
  inputs_ = data / "multiply";
  EXPECT_THAT(NumbersOn(ServeProducts({"rihfx_h2o2", 2}, {"--dbm", "all"}), kEnergyLines),
              ElementsAre(DoubleNear(-32.147218915978, 1e-9)));
}

TEST_F(Cp2kTest, OtherBackendsPassItByAndAreNamed) {
  for (const std::string backend : {"BACKEND REFERENCE", "BACKEND DGEMM"}) {
    fs::path out;
    const Outcome outcome =
        Start({.input = "lone_atom", .grid_section = backend}, Launcher({}), out)->Wait();
    EXPECT_THAT(outcome, Exits(0, "rankmux: served 0 calls"));
    EXPECT_THAT(outcome.err,
                ::testing::ContainsRegex("; [1-9][0-9]* left to the CPU\n.* declined ." + backend));
  }
}

TEST_F(Cp2kTest, KillingTheDaemonChangesNoResult) {
  const Cp2kRun run = {"radical_dynamics", 2};
  fs::path out;
  const auto process = Start(run, Launcher({}), out);
  const Words sockets = {"RANKMUX_DIR=" + sockets_};
  for (int life = 0; life < 4; ++life) {
    ASSERT_TRUE(Eventually([&] { return node_.Status(sockets)["requests"] > 4; }));
    node_.KillDaemon(sockets);
  }
  const Outcome outcome = process->Wait();
  ASSERT_THAT(outcome, Succeeds());
  EXPECT_EQ(Occurrences(outcome.err, "CP2K does the work itself"), 1) << outcome.err;
  EXPECT_TRUE(fs::is_empty(sockets_));
  ExpectLikePlain(run, out);
}

TEST_F(Cp2kTest, WhatItRecordsCanBeReplayedAndTimed) {
  const std::string folder = NewFolder();
  fs::path out;
  ASSERT_THAT(Start({"tau_triclinic", 2}, Launcher({"--record", folder}), out)->Wait(), Succeeds());
  const Words files = FilesIn(folder, ".safetensors");
  Words lists = files;
  std::erase_if(lists, [](const std::string& file) { return absl::StrContains(file, ".dbcsr"); });
  ASSERT_EQ(lists.size(), HasMpi() ? 2 : 1);
  EXPECT_GT(files.size(), lists.size());
  EXPECT_THAT(ReadFile(lists[0]), HasSubstr("\"integrate.3.virial\""));
  EXPECT_THAT(Rankmux(Words{"replay"} + files), Succeeds());
  EXPECT_THAT(Rankmux(Words{"bench", "grid", "--repeats", "1"} + files),
              Exits(0, ".dbcsr1.safetensors is left out"));
}

TEST_F(Cp2kTest, DoctorApprovesOfIt) {
  const Outcome outcome = Rankmux({"doctor", "--cp2k", Cp2k()});
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.out, HasSubstr("its grid calls reach the shim"));
}

}  // namespace
}  // namespace rankmux::testing
