// Real CP2K under rankmux, against the same binary without it.

#include <cmath>
#include <csignal>
#include <regex>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::DoubleNear;
using ::testing::Pointwise;

struct Job {
  std::string input;
  int ranks = 1;
  int threads = 1;
  bool wraps_each_rank = false;
  std::string grid_section = "VALIDATE T";
};

// The numbers on the lines of CP2K's output that match.
std::vector<double> NumbersOn(const std::string& output, const char* pattern) {
  const std::regex wanted(pattern);
  std::vector<double> numbers;
  for (const std::string_view line : absl::StrSplit(output, '\n')) {
    if (!std::regex_search(line.begin(), line.end(), wanted)) continue;
    for (const std::string_view word : absl::StrSplit(line, ' ', absl::SkipEmpty())) {
      if (double number = 0; absl::SimpleAtod(word, &number)) numbers.push_back(number);
    }
  }
  return numbers;
}

class Cp2kTest : public ::testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_FULL_DATA(data);
    const char* prefix = std::getenv("RANKMUX_TEST_CP2K");
    if (prefix == nullptr) GTEST_SKIP() << "RANKMUX_TEST_CP2K is not set, so there is no CP2K";
    inputs_ = data / "grid";
    prefix_ = prefix;
    backend_ = node_.Run({"run", "--backend", "cuda", "--", "true"}).status == 0 ? "cuda" : "cpu";
  }

  Words Launcher(const Words& flags) const {
    return Words{node_.rankmux(), "run", "--cp2k", "--backend", backend_} + flags + Words{"--"};
  }

  // Without a launcher it is the plain run. Output goes to the file `out`.
  std::unique_ptr<Process> Start(const Job& job, const Words& launcher, fs::path& out) const {
    const std::string grid = "&GRID\n" + job.grid_section + "\n&END GRID\n&END GLOBAL";
    // TPSS magnifies rounding: CP2K's own back ends differ by 5e-7 Ha with it, and by 1e-14 with
    // r2SCAN.
    const fs::path input = WriteFile(
        "job.inp", absl::StrReplaceAll(ReadFile(inputs_ / (job.input + ".inp")),
                                       {{"&END GLOBAL", launcher.empty() ? "&END GLOBAL" : grid},
                                        {"_TPSS", "_R2SCAN"}}));
    out = input.parent_path() / "job.out";
    const Words mpirun = {prefix_ / "bin/mpirun", "-n", std::to_string(job.ranks)};
    return std::make_unique<Process>(
        Words{"env", "--chdir", input.parent_path()} +
            (job.wraps_each_rank ? mpirun + launcher : launcher + mpirun) +
            Words{prefix_ / "bin/cp2k.psmp", "-i", "job.inp", "-o", "job.out"},
        Words{"RANKMUX_DIR=" + sockets_, "CP2K_DATA_DIR=" + (prefix_ / "share/cp2k/data").string(),
              "OMP_NUM_THREADS=" + std::to_string(job.threads), "OMP_WAIT_POLICY=passive"} +
            LocalMpi(input.parent_path()));
  }

  void ExpectLikePlain(const Job& job, const fs::path& served) const {
    fs::path plain;
    ASSERT_THAT(Start(job, {}, plain)->Wait(), Succeeds());
    const auto expect_near = [&](const char* lines, double tolerance) {
      EXPECT_THAT(NumbersOn(ReadFile(served), lines),
                  Pointwise(DoubleNear(tolerance), NumbersOn(ReadFile(plain), lines)));
    };
    EXPECT_FALSE(NumbersOn(ReadFile(plain), R"(ENERGY\|)").empty());
    expect_near(R"(ENERGY\|)", 1e-9);
    // Forces and stress, to the last digit that any release prints. The stress is in bar or GPa.
    expect_near(R"(^ FORCES\| +\d|^ +\d+ +\d+ +[A-Z][a-z]?( +-?\d+\.\d{8}){3}$)", 2e-8);
    const char* stress = R"(^ STRESS\| +[xyz]( +\S+E\S+){3})";
    double largest = 1;
    for (const double value : NumbersOn(ReadFile(plain), stress))
      largest = std::max(largest, std::abs(value));
    expect_near(stress, 1e-8 * largest);
  }

  void ExpectServedRightly(const Job& job) const {
    SCOPED_TRACE(job.input + " on " + std::to_string(job.ranks) + " ranks");
    fs::path out;
    const Outcome outcome = Start(job, Launcher({"--strict"}), out)->Wait();
    ASSERT_THAT(outcome, Exits(0, "; 0 left to the CPU")) << ReadFile(out);
    EXPECT_THAT(outcome.err, ::testing::ContainsRegex("rankmux: served [1-9]"));
    EXPECT_EQ(Occurrences(outcome.err, "rankmux: "), 1);
    EXPECT_THAT(outcome.out, HasSubstr("Validated grid"));
    EXPECT_TRUE(fs::is_empty(sockets_));
    ExpectLikePlain(job, out);
  }

  const Node node_;
  const std::string sockets_ = NewFolder();
  fs::path inputs_, prefix_;
  std::string backend_;
};

TEST_F(Cp2kTest, DynamicsOnTwoThreads) { ExpectServedRightly({"uks_md", 1, 2}); }
TEST_F(Cp2kTest, TauInATriclinicCell) { ExpectServedRightly({"tau_triclinic"}); }
TEST_F(Cp2kTest, ARankWithNoTask) { ExpectServedRightly({"empty_rank", 2}); }
TEST_F(Cp2kTest, DistributedGridsWithALauncherForEachRank) {
  ExpectServedRightly({"distributed_2d", 4, 1, true});
}

// Takes minutes; see --gtest_also_run_disabled_tests. Needs CP2K 2026.2: 2024.2 aborts on nmr.
TEST_F(Cp2kTest, DISABLED_EveryInput) {
  for (const fs::path input : FilesIn(inputs_, ".inp")) {
    const auto has_rank = [&](int rank) {
      return fs::exists(inputs_ /
                        (input.stem().string() + ".r" + std::to_string(rank) + ".safetensors"));
    };
    int recorded = 0;  // Inputs that split their grids by hand fit only so many ranks.
    while (has_rank(recorded)) ++recorded;
    for (const int ranks : recorded > 0 ? std::vector{recorded} : std::vector{1, 2, 4}) {
      ExpectServedRightly({input.stem(), ranks, ranks == 1 ? 2 : 1, ranks == 2});
    }
  }
}

// The results are those of CP2K 2026.2 alone, on one rank.
class Cp2kDbmTest : public Cp2kTest {
 protected:
  void ExpectResults(Job job, const Words& flags, const char* lines,
                     const std::vector<double>& expected, double tolerance) {
    job.input = "../multiply/" + job.input;
    job.grid_section = "";
    fs::path out;
    const Outcome outcome = Start(job, Launcher(flags + Words{"--strict"}), out)->Wait();
    ASSERT_THAT(outcome, Succeeds()) << ReadFile(out);
    EXPECT_THAT(outcome.err, ::testing::ContainsRegex("0 left to the CPU; took [1-9]"));
    EXPECT_THAT(NumbersOn(ReadFile(out), lines), Pointwise(DoubleNear(tolerance), expected));
  }
};

TEST_F(Cp2kDbmTest, Checksums) {
  for (const int threads : {1, 2}) {
    ExpectResults({"dbm_test", 1, threads}, {"--dbm", "all"}, "Final checksums",
                  {423899245.373647, 200571563.969541, 426707933.180285}, 1e-5);
  }
}

TEST_F(Cp2kDbmTest, RiHfxOnTwoRanks) {
  ExpectResults({"rihfx_h2o2", 2}, {"--dbm", "all"}, R"(ENERGY\|)", {-32.147218915978}, 1e-9);
}

// Takes minutes; see --gtest_also_run_disabled_tests.
TEST_F(Cp2kDbmTest, DISABLED_TheLargerInputs) {
  ExpectResults({"rihfx_h2o6"}, {}, R"(ENERGY\|)", {-99.810359250304}, 1e-9);
  ExpectResults({"rpa_h2o4"}, {}, R"(ENERGY\|)", {-70.471780966109}, 1e-9);
}

TEST_F(Cp2kTest, BackendRefPassesItBy) {
  fs::path out;
  EXPECT_THAT(Start({.input = "empty_rank", .grid_section = "BACKEND REFERENCE"}, Launcher({}), out)
                  ->Wait(),
              Exits(0, "rankmux: served 0 calls"));
}

TEST_F(Cp2kTest, KillingTheDaemonChangesNoResult) {
  const Job job = {"uks_md", 2};
  fs::path out;
  const auto process = Start(job, Launcher({}), out);
  const Words sockets = {"RANKMUX_DIR=" + sockets_};
  for (int life = 0; life < 4; ++life) {
    ASSERT_TRUE(Eventually([&] { return node_.Status(sockets)["requests"] > 4; }));
    node_.KillDaemon(sockets);
  }
  const Outcome outcome = process->Wait();
  ASSERT_THAT(outcome, Succeeds());
  EXPECT_EQ(Occurrences(outcome.err, "CP2K does the work itself"), 1) << outcome.err;
  EXPECT_TRUE(fs::is_empty(sockets_));
  ExpectLikePlain(job, out);
}

TEST_F(Cp2kTest, WhatItRecordsCanBeReplayedAndTimed) {
  const std::string folder = NewFolder();
  fs::path out;
  ASSERT_THAT(Start({"tau_ortho", 2}, Launcher({"--record", folder}), out)->Wait(), Succeeds());
  const Words files = FilesIn(folder, ".safetensors");
  ASSERT_EQ(files.size(), 2);
  EXPECT_THAT(ReadFile(files[0]), HasSubstr("\"integrate.3.virial\""));
  EXPECT_THAT(Rankmux(Words{"replay"} + files), Succeeds());
  EXPECT_THAT(Rankmux(Words{"bench", "grid", "--repeats", "1"} + files), Succeeds());
}

TEST_F(Cp2kTest, DoctorApprovesOfIt) {
  const Outcome outcome = Rankmux({"doctor", "--cp2k", prefix_ / "bin/cp2k.psmp"});
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.out, HasSubstr("its grid calls reach the shim"));
}

}  // namespace
}  // namespace rankmux::testing
