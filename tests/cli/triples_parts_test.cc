// `rankmux triples` in job arrays, and under mpirun or srun.

#include <csignal>

#include "absl/strings/str_format.h"
#include "tests/cli/triples_fixture.h"

namespace rankmux::testing {
namespace {

using PartsTest = CommandTest;

TEST_F(PartsTest, AddUpToTheWhole) {
  double sum = 0;
  for (int part = 0; part < 4; ++part) {
    const Outcome outcome = Water({{"part", absl::StrFormat("%d/4", part)}}, {"--json"});
    const auto report = nlohmann::json::parse(outcome.out);
    EXPECT_EQ(report["first_tuple"], 328 * part);
    EXPECT_NEAR(report["energy"], water_.SumOfTuples(report["first_tuple"], report["tuples"]),
                1e-14);
    sum += report["energy"].get<double>();
  }
  EXPECT_NEAR(sum, water_.energy(), kTolerance);
  EXPECT_THAT(Water({{"part", "2000/2001"}}).out, HasSubstr("(partial, 0 of 1311 tuples)"));
  EXPECT_TRUE(fs::is_empty(folder_));
  for (const char* part : {"4/4", "-1/4", "1", "1/0", "1/2/3", "a/b"})
    EXPECT_THAT(Water({{"part", part}}), Exits(2, "parts count from 0"));
}

TEST_F(PartsTest, EachHasACheckpointThatNamesItsRange) {
  const auto doomed = Start(water_, {{"part", "1/2"}, {"checkpoint-it", "1"}}, {});
  const fs::path own = folder_ / "checkpoint.part-1-of-2.yaml";
  ASSERT_TRUE(Eventually([&] { return fs::exists(own); }));
  doomed->Signal(SIGKILL);
  doomed->Wait();
  EXPECT_THAT(ReadFile(own), ContainsRegex("point: 2\n.*\nfirst_tuple: 656\nend_tuple: 1311\n"));
  EXPECT_THAT(Water({{"part", "0/2"}, {"checkpoint-path", own}}),
              Exits(2, "it is for the 655 tuples from 656 on, not the 656 tuples from 0 on"));
  EXPECT_THAT(Water({{"checkpoint-path", own}}), Exits(2, "not all tuples"));
  const Outcome resumed = Water({{"part", "1/2"}});
  EXPECT_THAT(resumed.out, HasSubstr("Resuming after"));
  EXPECT_NEAR(EnergyIn(resumed), water_.SumOfTuples(656, 655), 1e-14);
}

TEST_F(PartsTest, ReadsTheSecondVersionOfCheckpoints) {
  const std::string path = WriteFile("c", ReadFile(water_.folder / "checkpoint-v2.yaml"));
  const Outcome outcome = Water({{"part", "1/2"}, {"checkpoint-path", path}});
  EXPECT_THAT(outcome.out, HasSubstr("Resuming after 44"));
  EXPECT_NEAR(EnergyIn(outcome), water_.SumOfTuples(656, 655), 1e-14);
}

class DistributedTest : public CommandTest {
 protected:
  // Two ranks make a node, which has a folder for its sockets, and so a device of its own.
  std::unique_ptr<Process> Rank(int rank, int ranks, Changes changes = {}) const {
    changes.insert({{"distribute", shared_}, {"backend", "cpu"}});
    return std::make_unique<Process>(
        Words{"env", "--chdir", folder_, Installed("bin/rankmux"), "triples"} +
            FlagsOf(water_, changes),
        Words{"PMI_RANK=" + std::to_string(rank), "PMI_SIZE=" + std::to_string(ranks),
              "RANKMUX_DIR=" + nodes_.at(rank / 2).string()});
  }

  // The last rank starts first, and gets `of_last` besides.
  std::vector<Outcome> AllRanks(int ranks, const Changes& changes = {},
                                Changes of_last = {}) const {
    of_last.insert(changes.begin(), changes.end());
    std::vector<std::unique_ptr<Process>> processes(ranks);
    for (int rank = ranks - 1; rank >= 0; --rank)
      processes[rank] = Rank(rank, ranks, rank == ranks - 1 ? of_last : changes);
    std::vector<Outcome> outcomes;
    outcomes.reserve(ranks);
    for (const auto& process : processes) outcomes.push_back(process->Wait());
    return outcomes;
  }

  const fs::path shared_ = folder_ / "shared folder";
  const std::vector<fs::path> nodes_ = {NewFolder(), NewFolder(), NewFolder()};
};

TEST_F(DistributedTest, PrintsOneEnergyAndLeavesNothing) {
  const std::vector<Outcome> outcomes = AllRanks(5, WithCt());
  ExpectWater(outcomes[0]);
  EXPECT_THAT(outcomes[0].out, HasSubstr("divided among 3 devices"));
  EXPECT_NEAR(EnergyIn(outcomes[0], "Energy \\(cT\\)"), water_.energy(), kTolerance);
  for (const Outcome& other : std::span(outcomes).subspan(1)) {
    EXPECT_THAT(other, Succeeds());
    EXPECT_EQ(other.out, "");
  }
  EXPECT_TRUE(fs::is_empty(shared_));
  ExpectWater(Water({{"distribute", shared_}}));
}

TEST_F(DistributedTest, CountsTheIterationsOfAllRanksTogether) {
  const Outcome outcome = AllRanks(3, {{"max-iterations", "101"}})[0];
  EXPECT_THAT(outcome.out, HasSubstr("(partial, 101 of 1311 tuples)"));
  EXPECT_NEAR(EnergyIn(outcome), water_.SumOfTuples(0, 101), 1e-14);
}

TEST_F(DistributedTest, FailsIfARankNeverComesAndIsNotMisledByWhatThatLeaves) {
  const auto second = Rank(1, 3, {{"wait", "20"}});
  const Outcome outcome = Rank(0, 3, {{"wait", "2"}})->Wait();
  EXPECT_THAT(outcome, Exits(1, "a part is missing: rank"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("Energy")));
  EXPECT_EQ(second->Wait().status, 1);
  ExpectWater(AllRanks(3)[0]);
}

TEST_F(DistributedTest, FailsIfARankIsKilledAndResumes) {
  const Changes slow = {{"backend", "reference"}, {"checkpoint-it", "1"}, {"wait", "5"}};
  const auto first = Rank(0, 3, slow), idle = Rank(1, 3, slow), doomed = Rank(2, 3, slow);
  ASSERT_TRUE(Eventually([&] {
    return fs::exists(shared_ / "checkpoint.part-0-of-2.yaml") ||
           fs::exists(shared_ / "checkpoint.part-1-of-2.yaml");
  }));
  doomed->Signal(SIGKILL);
  EXPECT_THAT(first->Wait(), Exits(1, "a part is missing: rank 2"));
  EXPECT_EQ(idle->Wait().status, 1);
  const auto again = Rank(1, 3), last = Rank(2, 3);
  const auto report = nlohmann::json::parse(Rank(0, 3, {{"json", " "}})->Wait().out);
  EXPECT_GT(report["resumed_tuples"], 0);
  EXPECT_NEAR(report["energy"], water_.energy(), kTolerance);
}

TEST_F(DistributedTest, NamesTheRankThatHasFailed) {
  EXPECT_THAT(AllRanks(3, {}, {{"Tph", "absent"}})[0],
              Exits(2, "rank 2 has failed: --Tph: absent"));
  const std::string other = WriteDoubles("T", Doubles(95));
  EXPECT_THAT(AllRanks(3, {}, {{"Tph", other}})[0], Exits(2, "have read different tensors"));
  EXPECT_THAT(Water({{"distribute", water_.File("Tph")}}), Exits(2, "is no folder"));
}

TEST_F(DistributedTest, WithoutTheFlagTheFirstRankGivesAHint) {
  const Outcome first = Rank(0, 2, {{"distribute", ""}})->Wait();
  ExpectWater(first);
  EXPECT_THAT(first.err, HasSubstr("each of these 2 ranks computes the whole job; --distribute"));
  EXPECT_THAT(Rank(1, 2, {{"distribute", ""}})->Wait().err, Not(HasSubstr("hint")));
}

}  // namespace
}  // namespace rankmux::testing
