// Says from the output of a plain CP2K run what rankmux would gain. It needs no GPU and no daemon.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "tools/advise/forecast.h"
#include "tools/advise/timing_report.h"
#include "tools/common/bad_input.h"
#include "tools/common/flags.h"
#include "tools/common/output.h"
#include "tools/common/verb.h"

namespace rankmux::tools {
namespace {

using json = nlohmann::ordered_json;

// By Kind.
constexpr std::array<const char*, node::kKindNames.size()> kDescriptions = {
    "collocate and integrate", "tensor products", "sparse products",
    "multigrids and FFTs",     "the functional",  "dense matrices"};

constexpr int kUsualCores = 16;
constexpr double kLeastHelpfulGain = 1.1, kLeastLargeGain = 1.5;

struct Options {
  std::string file;
  std::optional<int> nodes;
  int gpus = 1;
  bool json = false;
};

void AddFlags(CLI::App& verb, Options& options) {
  verb.add_option("FILE", options.file, "The output of a CP2K run without rankmux")->required();
  verb.add_option("--nodes", options.nodes, "The nodes of that run, if the output does not tell")
      ->check(CLI::Range(1, 1 << 20));
  verb.add_option("--gpus", options.gpus, "The GPUs of each node")->check(CLI::Range(1, 64));
  AddJsonFlag(verb, options.json);
}

std::string Count(int count, const char* noun) {
  return absl::StrFormat("%d %s%s", count, noun, count == 1 ? "" : "s");
}

std::vector<std::string> NotesOnFile(const TimingReport& report, const Options& options) {
  std::vector<std::string> notes;
  if (report.is_followed_by_unfinished_run) {
    notes.emplace_back(
        "The file's last run has no whole timing report. This is of an earlier one.");
  } else if (report.runs_before > 0) {
    notes.push_back(
        absl::StrFormat("The file has %d runs. This is of the last.", report.runs_before + 1));
  }
  if (!report.ranks)
    notes.push_back(
        absl::StrFormat("The output does not tell its ranks. %d are assumed.", kUsualCores));
  if (!report.nodes && !options.nodes)
    notes.emplace_back("The output does not tell its nodes. If they were several, give --nodes.");
  if (report.timers.back().seconds > report.seconds() / 200) {
    notes.emplace_back(
        "The report leaves out short routines, so the gain may be larger. THRESHOLD 0.001 in "
        "&GLOBAL/&TIMINGS shows them.");
  }
  return notes;
}

// The routine with the most time of its own that is neither taken over nor a wait.
std::optional<Timer> LargestThatStays(const TimingReport& report) {
  const auto own_seconds = [](const Timer& timer) {
    const std::array prefixes = {"grid_", "multiply_", "dbcsr_mm", "dbm_multiply",
                                 "fft",   "cp_fm_",    "mp_"};
    const auto begins = [&](const char* prefix) { return absl::StartsWith(timer.name, prefix); };
    return std::ranges::any_of(prefixes, begins) ? 0 : timer.self_seconds;
  };
  const Timer largest = std::ranges::max(report.timers, {}, own_seconds);
  return own_seconds(largest) > report.seconds() / 20 ? std::optional(largest) : std::nullopt;
}

std::string Verdict(const Forecast& forecast, const TimingReport& report) {
  const double gain = forecast.gain();
  std::string verdict =
      gain < kLeastHelpfulGain
          ? "rankmux will not help this run."
          : absl::StrFormat("With rankmux this run would be %s %.*f times as fast.",
                            gain < kLeastLargeGain ? "only about" : "about", gain < 10 ? 1 : 0,
                            gain);
  if (const std::optional<Timer> largest = LargestThatStays(report);
      largest && gain < kLeastLargeGain) {
    absl::StrAppendFormat(&verdict, " %.0f%% of its time is in %s, which stays with CP2K.",
                          100 * largest->self_seconds / report.seconds(), largest->name);
  }
  return verdict;
}

void PrintTable(const Forecast& forecast) {
  Table table = {{"kind", "share", "now s", "with rankmux s"}};
  const auto add = [&](const std::string& name, double plain, double served) {
    table.push_back({name, absl::StrFormat("%.0f%%", 100 * plain / forecast.plain_seconds),
                     absl::StrFormat("%.1f", plain), absl::StrFormat("%.1f", served)});
  };
  for (size_t kind = 0; kind < forecast.kinds.size(); ++kind) {
    add(absl::StrFormat("%-6s %s", node::kKindNames[kind], kDescriptions[kind]),
        forecast.kinds[kind].plain, forecast.kinds[kind].served);
  }
  add("what stays with CP2K", forecast.rest_seconds, forecast.rest_seconds);
  add("whole run", forecast.plain_seconds, forecast.served_seconds());
  Print(table);
}

json AsJson(const Forecast& forecast) {
  json kinds;
  for (size_t kind = 0; kind < forecast.kinds.size(); ++kind) {
    kinds[node::kKindNames[kind]] = {{"plain_seconds", forecast.kinds[kind].plain},
                                     {"served_seconds", forecast.kinds[kind].served}};
  }
  return {{"gain", forecast.gain()},
          {"helps", forecast.gain() >= kLeastHelpfulGain},
          {"plain_seconds", forecast.plain_seconds},
          {"served_seconds", forecast.served_seconds()},
          {"kinds", kinds},
          {"notes", forecast.notes}};
}

int Advise(const Options& options) {
  const TimingReport report = ReadTimingReport(options.file);
  if (report.has_rankmux_summary) {
    throw BadInput(options.file +
                   ": this run was served by rankmux already. Give the output of a plain one");
  }
  const int ranks = report.ranks.value_or(kUsualCores), threads = report.threads.value_or(1);
  const int nodes = options.nodes.value_or(report.nodes.value_or(1));
  Forecast forecast = MakeForecast(report, {1.0 * ranks * threads, nodes, options.gpus});
  std::ranges::copy(NotesOnFile(report, options), std::back_inserter(forecast.notes));
  if (options.json) {
    Print(AsJson(forecast));
    return 0;
  }
  absl::PrintF("An estimate for %s of %s, on %s with %s like the H100\n\n", Count(ranks, "rank"),
               Count(threads, "thread"), Count(nodes, "node"), Count(options.gpus, "GPU"));
  PrintTable(forecast);
  absl::PrintF("\n%s\n", Printable(Verdict(forecast, report)));
  for (const std::string& note : forecast.notes) absl::PrintF("%s\n", Printable(note));
  return 0;
}

const VerbRegistration kVerb("advise", {"Estimate from a CP2K output what rankmux would gain",
                                        AddFlags, Advise});

}  // namespace
}  // namespace rankmux::tools
