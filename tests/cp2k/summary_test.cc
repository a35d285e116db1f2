// `run --offload`, and whether the summary tells the truth, with a mock of CP2K.

#include <sys/utsname.h>

#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::ContainsRegex;

class SummaryTest : public ::testing::Test {
 protected:
  Outcome Run(const Words& flags, const Words& environment = {},
              const std::string& program = "tests/mocks/mock_cp2k") {
    utsname system = {};
    uname(&system);
    const std::filesystem::path folder = NewFolder();
    Outcome outcome =
        node_.Run(Words{"run", "--summary", folder / "%h.json"} + flags + Words{"--", program},
                  Words{"CUDA_VISIBLE_DEVICES=0"} + environment);
    summary_ =
        json::parse(ReadFile(folder / (std::string(system.nodename) + ".json")), nullptr, false);
    return outcome;
  }

  void ExpectAllDeclined(const Outcome& outcome, const std::string& reason) {
    EXPECT_THAT(outcome,
                Exits(0, "; 4 left to the CPU\nrankmux:   grid: 0 served in 0.00 s, 4 declined (" +
                             reason + ")\n"));
    EXPECT_EQ(outcome.out, "-1.0000\n-1.0000\n");
    EXPECT_EQ(summary_["kinds"]["grid"]["declined"], json({{reason, 4}}));
  }

  const Node node_{Node::Gpus::kMock};
  json summary_;
};

TEST_F(SummaryTest, HasEveryKind) {
  const Outcome outcome = Run({"--cp2k"});
  EXPECT_THAT(outcome.err,
              ::testing::MatchesRegex("rankmux: served 6 calls .*; 0 left to the CPU\nrankmux:   "
                                      "grid: 6 served in [0-9.]+ s, 0 declined\n"
                                      "rankmux:   on the node .+\n"));
  EXPECT_EQ(summary_["kinds"]["grid"]["served"], 6);
  EXPECT_GT(summary_["kinds"]["grid"]["seconds"], 0);
  for (const char* kind : {"dbm", "dbcsr", "pw", "xc", "dense"})
    EXPECT_EQ(summary_["kinds"][kind], json({{"served", 0},
                                             {"declined", json::object()},
                                             {"seconds", 0},
                                             {"network_bytes", 0},
                                             {"bus_bytes", 0}}));
}

TEST_F(SummaryTest, CountsWhatNeverComesToTheDaemon) {
  ExpectAllDeclined(Run({"--cp2k"}, {"CUDA_VISIBLE_DEVICES="}), "no GPU");
  ExpectAllDeclined(Run({"--cp2k", "--backend", "cuda"}, {"CUDA_VISIBLE_DEVICES="}), "no daemon");
  ExpectAllDeclined(Run({"--cp2k"}, {"MOCK_VERSION=2027.1"}), "unknown release");
  ExpectAllDeclined(Run({"--cp2k", "--strict", "--offload", "none"}), "switched off");
}

TEST_F(SummaryTest, NamesABackendThatPassesItBy) {
  for (const auto& [number, name] :
       {std::pair{"11", "BACKEND REFERENCE"}, {"13", "BACKEND DGEMM"}}) {
    const Words input = {std::string("MOCK_BACKEND=") + number};
    EXPECT_THAT(Run({"--cp2k"}, input), Exits(0, "; 4 left to the CPU"));
    EXPECT_EQ(summary_["kinds"]["grid"]["declined"][name], 4);
    EXPECT_THAT(Run({"--cp2k", "--strict"}, input), Exits(1, name));
  }
}

TEST_F(SummaryTest, SaysSoIfCp2kRanWithoutTheShim) {
  const std::filesystem::path cp2k = NewFolder() / "cp2k.psmp";
  std::filesystem::create_symlink(std::filesystem::absolute("tests/mocks/mock_cp2k_static"), cp2k);
  EXPECT_THAT(Run({}, {}, cp2k).err,
              AllOf(ContainsRegex("hint: .*--cp2k"), HasSubstr("; all left to the CPU")));
  EXPECT_EQ(summary_["left_alone"], "--cp2k was not given");
  EXPECT_THAT(node_.Run({"run", "--", "sh", "-c", cp2k.string() + " >/dev/null"}),
              Exits(0, "hint: "));
  EXPECT_THAT(Run({"--cp2k"}, {}, cp2k), Exits(0, "; all left to the CPU"));
  EXPECT_THAT(Run({"--cp2k"}, {"TMPDIR=/no/such/folder"}), Exits(0, "; all left to the CPU"));
  EXPECT_THAT(summary_["left_alone"], HasSubstr("/no/such/folder"));
  EXPECT_THAT(node_.Run({"run", "--cp2k", cp2k, "-i", "x"}), Exits(2, "must follow --"));
}

TEST_F(SummaryTest, LaterModesWin) {
  const auto dbm = [&](const Words& flags) {
    EXPECT_THAT(Run(Words{"--cp2k", "--strict"} + flags, {}, "tests/mocks/mock_dbm"),
                Exits(0, "; 0 left"));
    return summary_["kinds"]["dbm"];
  };
  EXPECT_EQ(dbm({})["declined"], json({{"too small", 6}}));
  EXPECT_EQ(dbm({"--offload", "all"})["served"], 6);
  EXPECT_EQ(dbm({"--offload", "none, dbm=all,pw=all"})["served"], 6);
  EXPECT_EQ(dbm({"--offload", "grid=all", "--offload", "all", "--dbm", "none"})["declined"],
            json({{"switched off", 12}}))
      << "calls that are only counted include empty batches";
}

TEST_F(SummaryTest, BadFlagsAreNamed) {
  EXPECT_THAT(Run({"--cp2k", "--offload", "fft=all"}),
              Exits(2, "the kind \"fft\" is none of grid"));
  EXPECT_THAT(Run({"--cp2k", "--offload", "grid"}), Exits(2, "the mode \"grid\" is none of auto"));
  EXPECT_THAT(node_.Run({"run", "--summary", "/no/such/file", "--", "true"}),
              Exits(2, "--summary"));
  EXPECT_THAT(node_.Run({"run", "--summary", "/dev/full", "--", "true"}),
              Exits(1, "No space left"));
}

}  // namespace
}  // namespace rankmux::testing
