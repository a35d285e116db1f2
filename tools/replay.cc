#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <set>
#include <system_error>

#include "absl/strings/str_format.h"
#include "tools/capture/formats.h"
#include "tools/mock_rank.h"
#include "tools/output.h"
#include "tools/player.h"
#include "tools/ranks.h"
#include "tools/verbs.h"

namespace rankmux::tools {
namespace {

namespace fs = std::filesystem;

constexpr double kTolerance = 1e-12;

constexpr std::array<const char*, 4> kTimed = {"create", "collocate", "integrate", "multiply"};

nlohmann::json Report(const Playback& playback, const Recording& recording) {
  nlohmann::json report = {{"tasks", playback.tasks}, {"calls", playback.calls}, {"error", 0.0}};
  for (const char* kind : kTimed) {
    report[kind] = playback.seconds.contains(kind) ? playback.seconds.at(kind) : 0;
  }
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

void WriteWhole(const fs::path& path, const std::string& bytes) {
  const fs::path partial = absl::StrFormat("%s.%d.partial", path.string(), getpid());
  std::ofstream file(partial, std::ios::binary);
  file << bytes;
  file.close();
  if (file && rename(partial.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  unlink(partial.c_str());
  throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
}

// Adds the row of a file, whose figures are those of its worst rank, and says what went wrong.
int Summarize(const std::string& file, std::span<const RankResult> ranks, Table& table) {
  std::vector<std::string>& row = table.emplace_back(1, fs::path(file).filename());
  const RankResult& failed = *std::ranges::max_element(ranks, {}, &RankResult::exit_status);
  if (failed.exit_status != 0) {
    row.resize(table.front().size() - 1, "-");
    row.emplace_back(failed.exit_status == 2 ? "REFUSED" : "FAILED");
    Complain(file + ": " + failed.error);
    return failed.exit_status;
  }
  const auto worst = [&](const char* key) -> const nlohmann::json& {
    return std::ranges::max_element(
               ranks, {}, [&](const RankResult& rank) { return rank.report.at(key).get<double>(); })
        ->report;
  };
  const nlohmann::json& report = worst("error");
  const double error = report["error"];
  row.insert(row.end(), {report["tasks"].dump(), report["calls"].dump()});
  for (const char* kind : kTimed) {
    const double seconds = worst(kind)[kind];
    row.push_back(seconds > 0 ? absl::StrFormat("%.2f", 1e3 * seconds) : "-");
  }
  row.insert(row.end(), {absl::StrFormat("%.1e", error), error <= kTolerance ? "ok" : "WRONG"});
  if (error <= kTolerance) return 0;
  Complain(
      absl::StrFormat("%s: %s is off by %.1e of its largest value (or of 1), and the limit is %g",
                      file, report["worst"].get<std::string>(), error, kTolerance));
  return 1;
}

}  // namespace

int Replay(const Options& options) {
  if (!options.output.empty()) PrepareOutput(options);
  const Daemon daemon(options.daemon);
  const std::vector<RankResult> results =
      RunRanks(options.total_ranks(), [&](int rank, const Barrier& barrier) {
        const auto play = [&](const auto& capture) {
          const Client client = daemon.Connect(options.transport);
          barrier();
          const Playback playback = Play(client, capture);
          if (!options.output.empty() && rank % options.ranks == 0) {
            WriteWhole(OutputPath(options, options.FileOf(rank)),
                       capture.encode(playback.computed));
          }
          return Report(playback, capture);
        };
        return std::visit(play, ReadCapture(options.FileOf(rank)));
      });

  Table table = {{"capture", "tasks", "calls"}};
  for (const std::string kind : kTimed) table[0].push_back(kind + " ms");
  table[0].insert(table[0].end(), {"error", "result"});
  int exit_status = 0;
  for (int rank = 0; rank < options.total_ranks(); rank += options.ranks) {
    const std::span ranks = std::span(results).subspan(rank, options.ranks);
    exit_status = std::max(exit_status, Summarize(options.FileOf(rank), ranks, table));
  }
  absl::PrintF("%s\n\n", daemon.Describe(options.total_ranks(), options.transport));
  Print(table);
  return exit_status;
}

}  // namespace rankmux::tools
