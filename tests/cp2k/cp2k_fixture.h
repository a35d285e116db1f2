// Runs real CP2K under rankmux, and the same binary without it.

#ifndef RANKMUX_TESTS_CP2K_CP2K_FIXTURE_H_
#define RANKMUX_TESTS_CP2K_CP2K_FIXTURE_H_

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "tests/cp2k/cp2k_output.h"
#include "tests/cp2k/layout.h"
#include "tests/support/installation.h"

namespace rankmux::testing {

namespace fs = std::filesystem;

struct Cp2kRun {
  std::string input;  // A file of Cp2kTest::inputs_, without its ".inp".
  int ranks = 1;
  int threads = 1;
  bool wraps_each_rank = false;
  std::string grid_section = "VALIDATE T";
  std::vector<std::pair<std::string, std::string>> edits;  // Replacements in the input.
  std::vector<Words> launchers;  // If not empty, what comes before the program of each rank.
};

class Cp2kTest : public ::testing::Test {
 protected:
  void SetUp() override {
    const char* prefix = std::getenv("RANKMUX_TEST_CP2K");
    if (prefix == nullptr) GTEST_SKIP() << "RANKMUX_TEST_CP2K is not set, so there is no CP2K";
    prefix_ = prefix;
    backend_ = node_.Run({"run", "--backend", "cuda", "--", "true"}).status == 0 ? "cuda" : "cpu";
  }

  bool HasMpi() const { return fs::exists(prefix_ / "bin/cp2k.psmp"); }

  fs::path Cp2k() const { return prefix_ / (HasMpi() ? "bin/cp2k.psmp" : "bin/cp2k.ssmp"); }

  // A CP2K without MPI has one rank, whatever is asked for.
  Words Ranks(int count) const {
    return HasMpi() ? Words{prefix_ / "bin/mpirun", "-n", std::to_string(count)} : Words();
  }

  Words Launcher(const Words& flags) const {
    return Words{node_.rankmux(), "run", "--cp2k", "--backend", backend_} + flags + Words{"--"};
  }

  std::string InputOf(const Cp2kRun& run) const {
    return absl::StrReplaceAll(ReadFile(inputs_ / (run.input + ".inp")), run.edits);
  }

  // Without a launcher it is the plain run. Output goes to the file `out`.
  std::unique_ptr<Process> Start(const Cp2kRun& run, const Words& launcher, fs::path& out) const {
    const std::string grid = "&GRID\n" + run.grid_section + "\n&END GRID\n&END GLOBAL";
    // r2SCAN replaces TPSS, which magnifies rounding: CP2K's own back ends differ by 5e-7 Ha with
    // TPSS, and by 1e-14 with r2SCAN.
    const fs::path input = WriteFile(
        "job.inp",
        absl::StrReplaceAll(InputOf(run), {{"&END GLOBAL", launcher.empty() ? "&END GLOBAL" : grid},
                                           {"_TPSS", "_R2SCAN"}}));
    out = input.parent_path() / "job.out";
    const Words mpirun = Ranks(run.ranks);
    const Words program = {Cp2k(), "-i", "job.inp", "-o", "job.out"};
    const Words command = !run.launchers.empty()
                              ? launcher + Words{mpirun[0]} + EachRank(run.launchers, program)
                          : run.wraps_each_rank ? mpirun + launcher + program
                                                : launcher + mpirun + program;
    return std::make_unique<Process>(
        Words{"env", "--chdir", input.parent_path()} + command,
        Words{"RANKMUX_DIR=" + sockets_, "CP2K_DATA_DIR=" + (prefix_ / "share/cp2k/data").string(),
              "OMP_NUM_THREADS=" + std::to_string(run.threads), "OMP_WAIT_POLICY=passive"} +
            LocalMpi(input.parent_path()));
  }

  const std::string& PlainOutput(const Cp2kRun& run) const {
    std::string& output = plain_outputs_[{InputOf(run), run.ranks}];
    if (!output.empty()) return output;
    fs::path out;
    EXPECT_THAT(Start(run, {}, out)->Wait(), Succeeds());
    return output = ReadFile(out);
  }

  void ExpectLikePlain(const Cp2kRun& run, const fs::path& served) const {
    const std::string given = ReadFile(served), wanted = PlainOutput(run), input = InputOf(run);
    EXPECT_TRUE(Agree(given, wanted, kEnergyLines, 1e-9));

    EXPECT_EQ(NumbersOn(given, kScfStepLines), NumbersOn(wanted, kScfStepLines));

    // Forces and stress, to the last digit that any release prints. The stress is in bar or GPa.
    if (absl::StrContains(input, "&FORCES")) {
      EXPECT_TRUE(Agree(given, wanted, kForceLines, 2e-8));
    }
    if (absl::StrContains(input, "&STRESS_TENSOR")) {
      double largest = 1;
      for (const double value : NumbersOn(wanted, kStressLines))
        largest = std::max(largest, std::abs(value));
      EXPECT_TRUE(Agree(given, wanted, kStressLines, 1e-8 * largest));
    }
  }

  void ExpectServedRightly(const Cp2kRun& run) const {
    SCOPED_TRACE(run.input + " on " + std::to_string(run.ranks) + " ranks");
    fs::path out;
    const Outcome outcome = Start(run, Launcher({"--strict"}), out)->Wait();
    ASSERT_THAT(outcome, Exits(0, "; 0 left to the CPU")) << ReadFile(out);
    EXPECT_THAT(outcome.err, ::testing::ContainsRegex("rankmux: served [1-9]"));
    EXPECT_EQ(Occurrences(outcome.err, "rankmux: "), 7)
        << "it has lines for dbcsr, pw, xc, dense and the node too" << outcome.err;
    EXPECT_THAT(outcome.err, ::testing::ContainsRegex("grid: [1-9][0-9]* served in .* 0 declined"));
    EXPECT_THAT(outcome.out, HasSubstr("Validated grid"));
    EXPECT_TRUE(fs::is_empty(sockets_));
    ExpectLikePlain(run, out);
  }

  // Runs an input that makes DBM products, and returns CP2K's output.
  std::string ServeProducts(Cp2kRun run, const Words& flags) const {
    run.grid_section = "";
    fs::path out;
    const Outcome outcome = Start(run, Launcher(flags + Words{"--strict"}), out)->Wait();
    EXPECT_THAT(outcome, Succeeds()) << ReadFile(out);
    EXPECT_THAT(outcome.err, ::testing::ContainsRegex("0 left to the CPU; took [1-9]"));
    return ReadFile(out);
  }

  // The environment for tests/mocks/fault_at_exchange.c.
  static Words Fault(const std::string& fault, int rank, int exchange) {
    return {"LD_PRELOAD=" + fs::absolute("tests/mocks/libfault_at_exchange.so").string(),
            "FAULT=" + fault, "FAULT_RANK=" + std::to_string(rank),
            "FAULT_AT=" + std::to_string(exchange)};
  }

  const Node node_;
  const std::string sockets_ = NewFolder();
  fs::path inputs_ = "tests/cp2k/inputs";
  fs::path prefix_;
  std::string backend_;

 private:
  mutable std::map<std::pair<std::string, int>, std::string> plain_outputs_;  // By input and ranks.
};

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_CP2K_CP2K_FIXTURE_H_
