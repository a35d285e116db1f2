// Runs `rankmux triples` on water, in a folder of its own.

#ifndef RANKMUX_TESTS_CLI_TRIPLES_FIXTURE_H_
#define RANKMUX_TESTS_CLI_TRIPLES_FIXTURE_H_

#include <cmath>
#include <map>
#include <regex>

#include "absl/strings/str_replace.h"
#include "tests/support/triples_case.h"

namespace rankmux::testing {

namespace fs = std::filesystem;

using ::testing::ContainsRegex;
using ::testing::Not;

// Flags with their values. An empty value takes the flag away, and a space stands for none.
using Changes = std::map<std::string, std::string>;

inline Words FlagsOf(const TriplesCase& job, Changes flags) {
  flags.insert({{"no", job.json["no"].dump()}, {"nv", job.json["nv"].dump()}});
  for (const auto& [tensor, file] : job.json["files"].items())
    flags.emplace(tensor, job.File(tensor));
  Words words(job.is_complex() ? 1 : 0, "--complex");
  for (const auto& [flag, value] : flags) {
    if (!value.empty()) words.push_back("--" + flag);
    if (!value.empty() && value != " ") words.push_back(value);
  }
  return words;
}

inline double EnergyIn(const Outcome& outcome, const std::string& label = "Energy") {
  std::smatch match;
  return std::regex_search(outcome.out, match, std::regex("\n" + label + ": (\\S+)"))
             ? std::stod(match[1])
             : NAN;
}

inline std::string WriteDoubles(const std::string& name, const Doubles& values) {
  return WriteFile(name,
                   {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
}

class CommandTest : public ::testing::Test {
 protected:
  std::unique_ptr<Process> Start(const TriplesCase& job, const Changes& changes,
                                 const Words& more) const {
    return std::make_unique<Process>(
        Words{"env", "--chdir", folder_, Installed("bin/rankmux"), "triples"} +
            FlagsOf(job, changes) + more,
        daemon_.environment());
  }
  Outcome Water(const Changes& changes = {}, const Words& more = {}) const {
    return Start(water_, changes, more)->Wait();
  }

  // With J = V, (cT) is (T).
  Changes WithCt(Changes changes = {}) const {
    changes.insert({{"Jhhhp", water_.File("Vhhhp")}, {"Jppph", water_.File("Vppph")}});
    return changes;
  }

  // A cc4s pair for Tph, whose description is changed so.
  static std::string Pair(const std::string& elements, const Changes& changes = {}) {
    const fs::path path = WriteFile("T.elements", elements);
    std::ofstream(path.parent_path() / "T.yaml") << absl::StrReplaceAll(
        "version: 100\ntype: Tensor\nscalarType: Real64\nunit: 4.2e+242\ndimensions:\n"
        "- length: 19\n- length: 5\nelements:\n  type: IeeeBinaryFile\n",
        changes);
    return path;
  }

  void ExpectWater(const Outcome& outcome) const {
    EXPECT_THAT(outcome, Succeeds());
    EXPECT_NEAR(EnergyIn(outcome), water_.energy(), kTolerance);
    EXPECT_THAT(outcome.out, Not(HasSubstr("partial")));
  }

  const RunningDaemon daemon_;
  const TriplesCase water_;
  const fs::path folder_ = NewFolder(), checkpoint_ = folder_ / "checkpoint.yaml";
};

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_CLI_TRIPLES_FIXTURE_H_
