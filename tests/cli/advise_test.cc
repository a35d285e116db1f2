// `rankmux advise` on the timing reports of real runs, whole and as users may have them.

#include <regex>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

using nlohmann::json;
using ::testing::Contains;
using ::testing::Not;

std::string Report(const std::string& name) {
  return ReadFile("tests/data/timing_reports/" + name + ".out");
}

std::string Replaced(const std::string& text, const char* pattern, const char* replacement) {
  std::string result = std::regex_replace(text, std::regex(pattern), replacement);
  EXPECT_NE(result, text) << pattern;
  return result;
}

Outcome Advise(const std::string& text, const Words& flags = {}) {
  const std::string path = NewFolder() / "cp2k.out";
  std::ofstream(path) << text;
  return Rankmux(Words{"advise", path} + flags);
}

json Advice(const std::string& text, const Words& flags = {}) {
  const Outcome outcome = Advise(text, flags + Words{"--json"});
  EXPECT_THAT(outcome, Succeeds());
  return json::parse(outcome.out);
}

double Taken(const json& advice, const char* kind) {
  return advice["kinds"][kind]["plain_seconds"];
}

auto HasNote(const char* part) { return Contains(HasSubstr(part)); }
Words NotesOf(const json& advice) { return advice["notes"]; }

// CP2K's default leaves out the rows below 2%.
std::string AtDefaultThreshold(const std::string& report) {
  const double least = 0.02 * Advice(report)["plain_seconds"].get<double>();
  const std::regex row(R"( \S+ +\d+( +\d+\.\d+){4} +(\d+\.\d+))");
  std::string kept;
  for (const std::string& line : Words(absl::StrSplit(report, '\n'))) {
    std::smatch match;
    if (!std::regex_match(line, match, row) || std::stod(match[2]) >= least) kept += line + "\n";
  }
  return kept;
}

TEST(AdviseTest, IsWithinThirtyPercentOfWhatWasMeasured) {
  // The constants are not fitted to the last three.
  for (const auto& [name, gain] : {std::pair{"H2O-64", 4.86},
                                   {"H2O-256", 6.46},
                                   {"w64PBE", 5.74},
                                   {"w64SCAN", 6.58},
                                   {"w64GAPW", 1.23},
                                   {"Cu144-diag", 3.78},
                                   {"H2O-256-ls", 9.25},
                                   {"dftb-ls", 3.93},
                                   {"RI-MP2", 3.57},
                                   {"H2O-32-short", 1.43},
                                   {"H2O-32-molopt", 1.89},
                                   {"TiO2-48-triclinic", 2.64}}) {
    EXPECT_NEAR(Advice(Report(name))["gain"], gain, 0.3 * gain) << name;
    const json of_short = Advice(AtDefaultThreshold(Report(name)));
    EXPECT_NEAR(of_short["gain"], gain, 0.3 * gain) << name;
    EXPECT_THAT(NotesOf(of_short), HasNote("THRESHOLD 0.001"));
  }
}

TEST(AdviseTest, SaysWhatEachKindTakes) {
  const json advice = Advice(Report("w64PBE"));
  EXPECT_NEAR(advice["plain_seconds"], 35.81, 0.01);
  EXPECT_NEAR(Taken(advice, "grid"), 12.57 + 10.78, 0.01);
  EXPECT_NEAR(Taken(advice, "dbcsr"), 1.96, 0.01);
  EXPECT_NEAR(Taken(advice, "xc"), 4.89, 0.01);
  EXPECT_EQ(Taken(advice, "dbm"), 0);
  EXPECT_THAT(Advise(Report("w64PBE")).out,
              ::testing::ContainsRegex("collocate and integrate +65% +23.4 "));
}

TEST(AdviseTest, SaysWhenItHelpsLittleOrNotAtAll) {
  EXPECT_THAT(Advise(Report("w64GAPW")).out,
              HasSubstr("only about 1.2 times as fast. 37% of its time is in update_ks_atom"));
  const std::string without_grids = Replaced(Report("w64GAPW"), " grid_.*\n", "");
  EXPECT_THAT(Advise(without_grids).out, HasSubstr("rankmux will not help this run."));
  EXPECT_EQ(Advice(without_grids)["helps"], false);
}

TEST(AdviseTest, GoesByTheReleaseAndTheBuild) {
  const std::string report = Report("w64PBE");
  const json early = Advice(Replaced(report, "version 2026.2", "version 2023.2"));
  EXPECT_GT(Taken(early, "grid"), 0);
  EXPECT_EQ(Taken(early, "pw") + Taken(early, "xc"), 0);
  EXPECT_THAT(NotesOf(early), HasNote("2024.2 or later"));

  const json later = Advice(Replaced(report, "version 2026.2", "version 2027.1"));
  EXPECT_EQ(later["gain"], Advice(report)["gain"]);
  EXPECT_THAT(NotesOf(later), HasNote("--try-release"));

  const json old = Advice(Replaced(report, "version 2026.2", "version 9.1"));
  EXPECT_EQ(old["helps"], false);
  EXPECT_THAT(NotesOf(old), HasNote("2023.2 to"));

  const json for_gpus = Advice(Replaced(
      report, "2026.2\n", "2026.2\n CP2K| cp2kflags: omp offlo\n CP2K|            ad_cuda\n"));
  EXPECT_EQ(for_gpus["helps"], false);
  EXPECT_THAT(NotesOf(for_gpus), HasNote("CPU-only"));
}

TEST(AdviseTest, GoesByTheFunctionalAndTheMachine) {
  const json tpss = Advice(Replaced(Report("w64PBE"), "pbe_lda_eval ", "tpss_lda_eval"));
  EXPECT_EQ(Taken(tpss, "xc"), 0);
  EXPECT_THAT(NotesOf(tpss), HasNote("tpss_lda_eval"));
  EXPECT_THAT(NotesOf(Advice(Report("w64SCAN"))), HasNote("r2SCAN"));

  const std::string report = Report("H2O-256");
  EXPECT_GT(Advice(report, {"--gpus=4"})["gain"], Advice(report)["gain"]);
  EXPECT_LT(Advice(Replaced(report, "processes +16", "processes 128"))["gain"],
            Advice(report)["gain"]);
  const json on_nodes = Advice(Replaced(report, R"(\(nodes\) +1)", "(nodes) 2"));
  EXPECT_EQ(Taken(on_nodes, "dense"), 0);
  EXPECT_EQ(Advice(report, {"--nodes=2"}), on_nodes);
}

TEST(AdviseTest, ReadsTheReportAsUsersHaveIt) {
  const std::string report = Report("H2O-32-short");
  const json clean = Advice(report);
  for (const std::string& text :
       {"\xef\xbb\xbf" + absl::StrReplaceAll(report, {{"\n", "\r\n"}}),
        absl::StrReplaceAll(report, {{" ", "\u00a0"}}), Replaced(report, " +", "\t"),
        Replaced(report, "\n", "\n 0: "),  // srun --label
        Replaced(report, " qs_energies ", "srun: step 7 has 2 min left\n$&"),
        Replaced(Replaced(report, "TOTAL TIME", "$& MAXRANK"), R"((\.\d{3})\n( [a-z-]))",
                 "$1 3\n$2")}) {
    EXPECT_EQ(Advice(text), clean) << text;
  }

  const json alone = Advice(report.substr(report.find(" SUBROUTINE")));
  EXPECT_EQ(alone["gain"], clean["gain"]);
  EXPECT_THAT(NotesOf(alone), HasNote("16 are assumed"));
  EXPECT_THAT(Advise(Replaced(report, R"((dbcsr_multiply_generic) +\d+)", "$1 *******")),
              Succeeds());
}

TEST(AdviseTest, TakesTheLastWholeRunOfAFile) {
  const std::string first = Report("w64GAPW"), second = Report("w64PBE");
  const json both = Advice(first + second);
  EXPECT_EQ(both["gain"], Advice(second)["gain"]);
  EXPECT_THAT(NotesOf(both), HasNote("2 runs"));

  const json cut = Advice(first + second.substr(0, second.size() / 2));
  EXPECT_EQ(cut["gain"], Advice(first)["gain"]);
  EXPECT_THAT(NotesOf(cut), HasNote("an earlier one"));
  EXPECT_THAT(NotesOf(Advice(first)), Not(HasNote("earlier")));
}

TEST(AdviseTest, NamesWhatIsWrongWithAFile) {
  const std::string report = Report("w64PBE");
  for (const size_t size : {report.size() / 2, report.size() / 2 + 40, report.size() - 100})
    EXPECT_THAT(Advise(report.substr(0, size)), Exits(2, "cut off in the middle")) << size;
  EXPECT_THAT(Advise(report.substr(0, report.find(" ----"))), Exits(2, "still running"));
  EXPECT_THAT(Advise(""), Exits(2, "no plain-text output of CP2K"));
  EXPECT_THAT(Advise(std::string(2 << 20, 'x')), Exits(2, "over 1 MiB"));
  EXPECT_THAT(Advise(Replaced(report, R"((\d)\.(\d))", "$1,$2")), Exits(2, "line 14 is no row"));
  EXPECT_THAT(Advise(Replaced(report, " CP2K  .*\n", "")), Exits(2, "SORT_BY_SELF_TIME"));
  EXPECT_THAT(Advise(report + "rankmux: served 832 calls on a GPU\n"), Exits(2, "already"));
  EXPECT_THAT(Rankmux({"advise", "missing.out"}), Exits(2, "missing.out: cannot read it"));
  EXPECT_THAT(Rankmux({"advise", "tests"}), Exits(2, "tests: cannot read it"));
}

}  // namespace
}  // namespace rankmux::testing
