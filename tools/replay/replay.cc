
#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>

#include "absl/strings/str_format.h"
#include "base/replace_file.h"
#include "tools/common/bad_input.h"
#include "tools/common/flags.h"
#include "tools/common/output.h"
#include "tools/common/ranks.h"
#include "tools/common/verb.h"
#include "tools/replay/player.h"
#include "tools/workloads/capture_files.h"

namespace rankmux::tools {
namespace {

struct Options : RankFiles {
  DaemonOptions daemon;
  std::string transport = "shm";
  std::string output;
};

void AddFlags(CLI::App& verb, Options& options) {
  AddRankFilesFlags(verb, options);
  AddBackendFlag(verb, options.daemon);
  AddTransportFlag(verb, options.transport);
  AddNoBatchingFlag(verb, options.daemon);
  verb.add_option("--output", options.output, "Write the computed arrays to DIR/<file name>")
      ->type_name("DIR");
}

namespace fs = std::filesystem;

constexpr double kTolerance = 1e-12;

nlohmann::json Report(const Playback& playback, const Recording& recording) {
  nlohmann::json report = {{"tasks", playback.tasks},
                           {"calls", playback.calls},
                           {"error", 0.0},
                           {"compared", !playback.computed.empty()},
                           {"seconds", playback.seconds}};
  for (const auto& [name, values] : playback.computed) {
    const auto& scales = recording.least_scales;
    const double error =
        ScaledError(values, recording.arrays.at(name), scales.contains(name) ? scales.at(name) : 1);
    if (error > report["error"]) report.update({{"error", error}, {"worst", name}});
  }
  return report;
}

fs::path OutputPath(const Options& options, const std::string& file) {
  return options.output / PlainName(file);
}

// Refuses what would overwrite an input, or one output with another.
void PrepareOutput(const Options& options) {
  std::error_code error;
  fs::create_directories(options.output, error);
  if (error) throw BadInput("--output " + options.output + ": " + error.message());
  std::set<fs::path> inputs, outputs;
  for (const std::string& file : options.files) inputs.insert(fs::weakly_canonical(file));
  for (const std::string& file : options.files) {
    const fs::path path = fs::weakly_canonical(OutputPath(options, file));
    if (inputs.contains(path))
      throw BadInput("--output would overwrite the input " + path.string());
    if (!outputs.insert(path).second) {
      throw BadInput("--output would write two files to " + path.string());
    }
  }
}

// The types of call that get a column: these four always, and any other that was made.
std::vector<std::string> TimedCalls(const std::vector<RankResult>& ranks) {
  std::vector<std::string> calls = {"create", "collocate", "integrate", "multiply"};
  for (const RankResult& rank : ranks) {
    if (rank.exit_status != 0) continue;
    for (const auto& [call, seconds] : rank.report.at("seconds").items()) {
      if (std::ranges::count(calls, call) == 0) calls.push_back(call);
    }
  }
  return calls;
}

Player PlayerOf(const CaptureFile& file) {
  if (const auto* make = PlayerRegistration::Find(file.kind())) return (*make)(file);
  throw BadInput("its kind is " + file.kind() + ", which this rankmux cannot replay");
}

// Adds the row of a file, whose figures are those of its worst rank, and says what went wrong.
int Summarize(const std::string& file, std::span<const RankResult> ranks,
              const std::vector<std::string>& timed, Table& table) {
  std::vector<std::string>& row = table.emplace_back(1, fs::path(file).filename());
  const RankResult& failed = *std::ranges::max_element(ranks, {}, &RankResult::exit_status);
  if (failed.exit_status != 0) {
    row.resize(table.front().size() - 1, "-");
    row.emplace_back(failed.exit_status == 2 ? "REFUSED" : "FAILED");
    PrintError(file + ": " + failed.error);
    return failed.exit_status;
  }
  const nlohmann::json& report = std::ranges::max_element(ranks, {}, [](const RankResult& rank) {
                                   return rank.report.at("error").get<double>();
                                 })->report;
  const double error = report["error"];
  row.insert(row.end(), {report["tasks"].dump(), report["calls"].dump()});
  for (const std::string& call : timed) {
    double seconds = 0;
    for (const RankResult& rank : ranks)
      seconds = std::max(seconds, rank.report.at("seconds").value(call, 0.0));
    row.push_back(seconds > 0 ? absl::StrFormat("%.2f", 1e3 * seconds) : "-");
  }
  if (!report["compared"]) {  // The capture holds no results.
    row.insert(row.end(), {"-", "unchecked"});
    return 0;
  }
  row.insert(row.end(), {absl::StrFormat("%.1e", error), error <= kTolerance ? "ok" : "WRONG"});
  if (error <= kTolerance) return 0;
  PrintError(
      absl::StrFormat("%s: %s is off by %.1e of its largest value (or of 1), and the limit is %g",
                      file, report["worst"].get<std::string>(), error, kTolerance));
  return 1;
}

int PlayAll(const Options& options, const Daemon& daemon) {
  const std::vector<RankResult> results =
      RunRanks(options.total_ranks(), [&](int rank, const Barrier& barrier) {
        const Player player = PlayerOf(ReadCaptureFile(options.FileOf(rank)));
        const Client client = daemon.Connect(options.transport);
        barrier();
        const Playback playback = player.play(client);
        if (!options.output.empty() && rank % options.ranks == 0) {
          ReplaceFile(OutputPath(options, options.FileOf(rank)),
                      {player.recording->encode(playback.computed)});
        }
        return Report(playback, *player.recording);
      });

  Table table = {{"capture", "tasks", "calls"}};
  const std::vector<std::string> timed = TimedCalls(results);
  for (const std::string& call : timed) table[0].push_back(call + " ms");
  table[0].insert(table[0].end(), {"error", "result"});
  int exit_status = 0;
  for (int rank = 0; rank < options.total_ranks(); rank += options.ranks) {
    const std::span ranks = std::span(results).subspan(rank, options.ranks);
    exit_status = std::max(exit_status, Summarize(options.FileOf(rank), ranks, timed, table));
  }
  absl::PrintF("%s\n\n", daemon.Describe(options.total_ranks(), options.transport));
  Print(table);
  return exit_status;
}

int Replay(const Options& options) {
  options.CheckTotal();
  if (!options.output.empty()) PrepareOutput(options);
  return WithDaemon(options.daemon, [&](const Daemon& daemon) { return PlayAll(options, daemon); });
}

const VerbRegistration kVerb("replay",
                             {"Play captures as mock ranks, all at once, and check the results",
                              AddFlags, Replay});

}  // namespace
}  // namespace rankmux::tools
