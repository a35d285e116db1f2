// `rankmux triples`, as the users of atrip and cc4s run it.

#include <cmath>
#include <csignal>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tests/cli/triples_fixture.h"

namespace rankmux::testing {
namespace {

TEST_F(CommandTest, PrintsFifteenDigitsAndLeavesNothing) {
  const Outcome outcome = Water(
      {{"dist", "naive"}},
      {"--ijkabc", "--keep-vppph", "--rank-round-robin", "--barrier", "--blocking", "--nochrono"});
  ExpectWater(outcome);
  EXPECT_THAT(outcome.out, ContainsRegex("\nEnergy: -0\\.00[0-9]{15}\n$"));
  EXPECT_THAT(outcome.err, ContainsRegex("100%  1311 of 1311 tuples .* TFLOP/s  0:00:00 left\n$"));
  EXPECT_TRUE(fs::is_empty(folder_));
}

class OnEveryBackend : public CommandTest, public ::testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(, OnEveryBackend, ::testing::ValuesIn(kBackends),
                         [](const auto& info) { return info.param; });

TEST_P(OnEveryBackend, EveryCaseByBothCarriersAndStreamed) {
  REQUIRE_FULL_DATA(data);
  if (const Outcome listed = ListDevices(GetParam()); listed.status != 0)
    GTEST_SKIP() << listed.err;
  for (const char* set : {"triples", "public/atrip_resources"}) {
    for (const TriplesCase& job : TriplesCase::AllIn(data / set)) {
      for (const Words& flags : {Words{}, {"--transport", "grpc", "--device-memory", "2MiB"}}) {
        const Outcome outcome = Start(job, {{"backend", GetParam()}}, flags)->Wait();
        EXPECT_NEAR(EnergyIn(outcome), job.energy(), kTolerance) << job.folder << outcome.err;
        EXPECT_THAT(outcome.err, Not(HasSubstr("warning"))) << job.folder;
        const double ct = EnergyIn(outcome, "Energy \\(cT\\)");
        if (!job.with_ct()) {
          EXPECT_TRUE(std::isnan(ct));
          continue;
        }
        // The published (cT) of h2o_dz has ten decimals, and atrip's own has all.
        EXPECT_NEAR(ct, job.json["energy_ct"], job.json["tolerance"]) << job.folder;
        EXPECT_NEAR(ct, job.json["checks"]["atrip_cpu"][1], kTolerance) << job.folder;
      }
    }
  }
}

TEST_F(CommandTest, StopsAfterExactlySoManyTuplesAndSaysSo) {
  const Outcome outcome = Water(WithCt({{"max-iterations", "100"}}));
  EXPECT_NEAR(EnergyIn(outcome), water_.SumOfTuples(0, 100), 1e-14);
  EXPECT_EQ(Occurrences(outcome.out, " (partial, 100 of 1311 tuples)\n"), 2);

  const auto report = nlohmann::json::parse(Water({{"max-iterations", "100"}}, {"--json"}).out);
  EXPECT_EQ(report["partial"], true);
  EXPECT_EQ(report["tuples"], 100);
  EXPECT_TRUE(report["energy_ct"].is_null());
  ExpectWater(Water({{"max-iterations", "5000"}}));
}

TEST_F(CommandTest, LogsProgressAsAsked) {
  const auto lines = [&](const Words& flags) {
    return Occurrences(Water({{"checkpoint-%", "1"}}, flags + Words{"--nocheckpoint"}).err,
                       " left\n");
  };
  EXPECT_EQ(lines({"-%", "25"}), 4);
  EXPECT_EQ(lines({"-%", "0", "--mod", "500"}), 3);
  EXPECT_EQ(lines({"-%", "0"}), 0);
  EXPECT_TRUE(fs::is_empty(folder_));
}

TEST_F(CommandTest, ACheckpointHoldsBothSums) {
  const Outcome straight = Water(WithCt({{"checkpoint-it", "100"}, {"checkpoint-path", "other"}}));
  ASSERT_THAT(Water(WithCt({{"checkpoint-it", "100"}, {"max-iterations", "500"}})), Succeeds());
  const Outcome resumed = Water(WithCt({{"checkpoint-it", "100"}}));
  ExpectWater(resumed);
  EXPECT_THAT(resumed.out, HasSubstr("Resuming after 500"));
  EXPECT_NEAR(EnergyIn(resumed, "Energy \\(cT\\)"), water_.energy(), kTolerance);
  EXPECT_EQ(ReadFile(checkpoint_), ReadFile(folder_ / "other"));
  EXPECT_EQ(EnergyIn(resumed), EnergyIn(straight));
}

TEST_F(CommandTest, AKilledJobResumes) {
  const auto doomed = Start(water_, {{"checkpoint-it", "1"}}, {});
  ASSERT_TRUE(Eventually([&] { return fs::exists(checkpoint_); }));
  doomed->Signal(SIGKILL);
  doomed->Wait();
  const Outcome outcome = Water();
  ExpectWater(outcome);
  EXPECT_THAT(outcome.out, HasSubstr("Resuming after"));
}

TEST_F(CommandTest, OutlivesItsDaemon) {
  const Node node;
  const auto job = node.Start(
      Words{"run", "--", node.rankmux(), "triples"} +
      FlagsOf(water_, {{"checkpoint-it", "1"}, {"checkpoint-path", checkpoint_.string()}}));
  ASSERT_TRUE(Eventually([&] { return fs::exists(checkpoint_); }));
  kill(node.Status()["pid"], SIGKILL);
  const Outcome outcome = job->Wait();
  ExpectWater(outcome);
  EXPECT_THAT(outcome.err, HasSubstr("the tensors are read again"));
}

TEST_F(CommandTest, OutlivesADaemonThatNobodyRestarts) {
  RunningDaemon doomed;
  Process job(
      Words{Installed("bin/rankmux"), "triples"} +
          FlagsOf(water_, {{"checkpoint-it", "1"}, {"checkpoint-path", checkpoint_.string()}}),
      doomed.environment());
  ASSERT_TRUE(Eventually([&] { return fs::exists(checkpoint_); }));
  doomed.process().Signal(SIGKILL);
  const Outcome outcome = job.Wait();
  ExpectWater(outcome);
  EXPECT_THAT(outcome.err, HasSubstr("going on with a new daemon"));
}

TEST_F(CommandTest, AResultThatCannotBeWrittenStaysInACheckpoint) {
  const auto in_shell = [&](const char* script) {
    return Process(Words{"env", "--chdir", folder_, "sh", "-c", script, "sh",
                         Installed("bin/rankmux"), "triples"} +
                       FlagsOf(water_, {}),
                   daemon_.environment())
        .Wait();
  };
  EXPECT_THAT(in_shell(R"(exec "$@" >/dev/full)"), Exits(1, "cannot write the output"));
  const Outcome outcome = in_shell(R"(ulimit -f 20; exec "$@")");
  ExpectWater(outcome);
  EXPECT_THAT(outcome.out, HasSubstr("Resuming after 1311"));
  EXPECT_TRUE(fs::is_empty(folder_));
}

TEST_F(CommandTest, ReadsTheFirstVersionOfCheckpoints) {
  const Outcome outcome =
      Water({{"checkpoint-path", WriteFile("c", ReadFile(water_.folder / "checkpoint-v1.yaml"))}});
  ExpectWater(outcome);
  EXPECT_THAT(outcome.out, HasSubstr("Resuming after 700"));
}

TEST_F(CommandTest, RefusesAnotherJobsCheckpointAndLeavesIt) {
  ASSERT_THAT(Water({{"checkpoint-%", "50"}, {"max-iterations", "700"}}), Succeeds());
  const std::string saved = ReadFile(checkpoint_);
  Doubles changed = ReadDoubles(water_.File("Vppph"));
  changed.back() += 1e-9;
  EXPECT_THAT(Water({{"Vppph", WriteDoubles("V", changed)}}),
              Exits(2, "another job: its tensors are not these"));
  EXPECT_THAT(Water(WithCt()), Exits(2, "another job: it has no = 5, nv = 19, real, without (cT)"));
  ExpectWater(Water(WithCt(), {"--nocheckpoint"}));
  EXPECT_EQ(ReadFile(checkpoint_), saved);

  for (const auto& [text, cause] :
       Changes{{saved.substr(0, saved.find("energy_ct") - 9), "is missing"},
               {saved.substr(0, saved.size() - 9), "checkpoint"},
               {absl::StrReplaceAll(saved, {{"point: 1", "point: 3"}}), "version 3"},
               {absl::StrReplaceAll(saved, {{"700", "7000"}}), "out of range"},
               {"No: 5\nNv: 19\nEnergy: -0.001\nIteration: 7\n", "atrip's"},
               {"", "no checkpoint"}}) {
    EXPECT_THAT(Water({{"checkpoint-path", WriteFile("c", text)}}), Exits(2, cause));
  }
  EXPECT_THAT(Water({{"checkpoint-path", "no/folder"}}), Exits(2, "cannot write no/folder"));
}

TEST_F(CommandTest, NamesTheCauseOfBadInput) {
  Doubles poisoned = ReadDoubles(water_.File("Tpphh"));
  poisoned[77] = NAN;
  const std::vector<std::pair<Changes, std::string>> cases = {
      {{{"Vhhhp", ""}}, "--Vhhhp is required"},
      {{{"Tph", "absent"}}, "--Tph: absent: No such file"},
      {{{"Tph", "."}}, "Is a directory"},
      {{{"Tph", WriteDoubles("T", Doubles(190))}},
       "1520 bytes, but no = 5 and nv = 19 need 760. It would fit complex"},
      {{{"nv", "20"}}, "It would fit --nv 19"},
      {{{"Vhhhp", water_.File("Vppph")}}, "It would fit --Vppph"},
      {{{"Tpphh", WriteDoubles("T", poisoned)}}, "Tpphh: element 77 is nan"},
      {{{"ei", WriteDoubles("e", {-2, -1, 3, -1, -1})}}, "ei[2] = 3 must lie below"},
      {{{"Jhhhp", water_.File("Vhhhp")}}, "--Jppph is missing"},
      {{{"Jppph", water_.File("Vppph")}}, "--Jhhhp is missing"},
      {{{"no", "0"}}, "--no"},
      {{{"max-iterations", "-1"}}, "--max-iterations"}};
  for (const auto& [changes, cause] : cases) {
    const Outcome outcome = Water(changes);
    EXPECT_THAT(outcome, Exits(2, cause));
    EXPECT_THAT(outcome.out, Not(HasSubstr("Energy")));
  }
  EXPECT_THAT(Water({}, {"--cT"}), Exits(2, "needs both J tensors"));
  EXPECT_THAT(Water({}, {"--complex"}), Exits(2, "leave out --complex"));
}

TEST_F(CommandTest, ReadsThePairsOfCc4s) {
  const Doubles t1 = ReadDoubles(water_.File("Tph"));
  Doubles by_rows;
  std::string text = "\xef\xbb\xbf";
  for (size_t i = 0; i < t1.size(); ++i) {
    by_rows.push_back(t1[i / 5 + i % 5 * 19]);
    absl::StrAppendFormat(&text, " %+.17g\r\n", t1[i]);
  }
  const fs::path row_major =
      Pair(ReadFile(WriteDoubles("T", by_rows)), {{"elements:", "elements:\n  rowMajor: 1"}});
  fs::create_symlink(row_major, folder_ / "link.elements");
  ExpectWater(Water({{"Tph", row_major}}));
  ExpectWater(Water({{"Tph", row_major.parent_path() / "T.yaml"}}));
  ExpectWater(Water({{"Tph", "link.elements"}}));
  ExpectWater(Water({{"Tph", Pair(text + "\n", {{"IeeeBinaryFile", "TextFile"}})}}));
  ExpectWater(Water({{"Tph", WriteDoubles("alone.elements", t1)}}));
}

TEST_F(CommandTest, TakesAllEigenenergiesFromOneTensorInFortransNotation) {
  Doubles all = ReadDoubles(water_.File("ei"));
  std::ranges::copy(ReadDoubles(water_.File("ea")), std::back_inserter(all));
  std::string text;
  for (const double energy : all) absl::StrAppendFormat(&text, "  %.16E\n", energy);
  const std::string pair = Pair(absl::StrReplaceAll(text, {{"E", "D"}}),
                                {{"19\n- length: 5", "24"}, {"IeeeBinaryFile", "TextFile"}});
  ExpectWater(Water({{"ei", pair}, {"ea", pair}}));
  const std::string raw = WriteDoubles("e", all);
  ExpectWater(Water({{"ei", raw}, {"ea", raw}}));

  text.clear();
  for (int i = 0; i < 95; ++i) text += "0.1234-100\n";
  EXPECT_EQ(EnergyIn(Water({{"Tph", Pair(text, {{"IeeeBinaryFile", "TextFile"}})}})),
            EnergyIn(Water({{"Tph", WriteDoubles("T", Doubles(95))}})));
}

// With T2 in the place of Vpphh, the Fock term has the form of the singles'.
TEST_F(CommandTest, TheFockMatrixAddsItsTerm) {
  const std::string zeros = WriteDoubles("T", Doubles(95));
  const Outcome fock = Water({{"Tph", zeros}, {"Fph", water_.File("Tph")}});
  EXPECT_NEAR(EnergyIn(fock), EnergyIn(Water({{"Vpphh", water_.File("Tpphh")}})), 1e-15);
  EXPECT_GT(std::abs(EnergyIn(fock) - EnergyIn(Water({{"Tph", zeros}}))), 1e-6);

  ASSERT_THAT(Water({{"checkpoint-it", "500"}, {"max-iterations", "500"}}), Succeeds());
  EXPECT_THAT(Water({{"Fph", zeros}}), Exits(2, "its tensors are not these"));
}

TEST_F(CommandTest, RefusesATensorWithoutItsSymmetry) {
  for (const std::string tensor : {"Tpphh", "Vpphh"}) {
    Doubles values = ReadDoubles(water_.File(tensor));
    values[4000] += 1e-3;
    EXPECT_THAT(Water({{tensor, WriteDoubles("T", values)}}),
                Exits(2, tensor + " is not symmetric"));
  }
}

TEST_F(CommandTest, WarnsOfSwappedFilesAndBytes) {
  EXPECT_THAT(Water({{"Tpphh", water_.File("Vpphh")}, {"Vpphh", water_.File("Tpphh")}}),
              Exits(0, "warning: --Tpphh and --Vpphh look swapped"));
  for (const std::string tensor : {"Tph", "Tpphh"}) {
    std::string bytes = ReadFile(water_.File(tensor));
    for (auto word = bytes.begin(); word != bytes.end(); word += 8) std::reverse(word, word + 8);
    EXPECT_THAT(Water({{tensor, WriteFile("T", bytes)}}).err,
                HasSubstr("warning: --" + tensor + " looks byte-swapped"));
  }
}

TEST_F(CommandTest, RefusesADescriptionThatDoesNotFit) {
  const std::vector<std::pair<Changes, std::string>> cases = {
      {{{"19\n- length: 5", "5\n- length: 19"}},
       "dimensions are 5 x 19, but no = 5 and nv = 19 need 19 x 5"},
      {{{"Real64", "Complex64"}}, "add --complex"},
      {{{"unit", "nonZeroCondition"}}, "block-sparse"},
      {{{"version: 100", "version: 200"}}, "version is 200"},
      {{{"elements:", "other:"}}, "it has no elements"},
      {{{"Tensor", "[Tensor"}}, "T.yaml: yaml-cpp: error at line"},
      {{{"IeeeBinaryFile", "TextFile"}}, "line 2: \"0,5\" is not a number"}};
  for (const auto& [changes, cause] : cases)
    EXPECT_THAT(Water({{"Tph", Pair("1\n0,5\n", changes)}}), Exits(2, cause));
}

}  // namespace
}  // namespace rankmux::testing
