#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <system_error>

#include "absl/strings/str_format.h"
#include "tools/capture/formats.h"
#include "tools/mock_rank.h"
#include "tools/output.h"
#include "tools/ranks.h"
#include "tools/verbs.h"

namespace rankmux::tools {
namespace {

namespace fs = std::filesystem;

constexpr double kTolerance = 1e-12;

// Makes the calls of a capture, with buffers in shared memory as a rank would have them.
class Player {
 public:
  Player(const Client& client, const Capture& capture) : client_(client), capture_(capture) {}

  void Play() {
    const double start = Now();
    const TaskList list = CreateTaskList(client_, capture_);
    seconds_["create"] = Now() - start;

    for (const RecordedCollocate& call : capture_.collocates) {
      CollocateArgs args = {call.func, Input(call.pab)};
      for (const std::string& grid : call.grids) args.grids.push_back(Output(grid));
      Run("collocate", [&] { list.Collocate(args); });
    }
    for (const RecordedIntegrate& call : capture_.integrates) {
      IntegrateArgs args = {call.compute_tau,    {},
                            Output(call.hab),    Input(call.pab),
                            Output(call.forces), Output(call.virial)};
      for (const std::string& grid : call.grids) args.grids.push_back(Input(grid));
      Run("integrate", [&] { list.Integrate(args); });
    }
  }

  const NamedArrays& computed() const { return computed_; }

  nlohmann::json Report() const {
    nlohmann::json report = {{"tasks", capture_.tasks.size()},
                             {"calls", capture_.collocates.size() + capture_.integrates.size()},
                             {"seconds", seconds_},
                             {"error", 0.0}};
    for (const auto& [name, values] : computed_) {
      const auto& scales = capture_.least_scales;
      const double error = ScaledError(values, capture_.arrays.at(name),
                                       scales.contains(name) ? scales.at(name) : 1);
      if (error > report["error"]) report.update({{"error", error}, {"worst", name}});
    }
    return report;
  }

 private:
  std::span<const double> Input(const std::string& name) {
    if (name.empty()) return {};
    const Doubles& values = capture_.arrays.at(name);
    const Buffer& buffer = inputs_.emplace_back(client_.Allocate(values.size()));
    std::ranges::copy(values, buffer.begin());
    return buffer;
  }

  std::span<double> Output(const std::string& name) {
    if (name.empty()) return {};
    const Buffer& buffer =
        outputs_.emplace(name, client_.Allocate(capture_.arrays.at(name).size())).first->second;
    std::ranges::fill(buffer, NAN);  // What the daemon does not overwrite must not pass.
    return buffer;
  }

  template <class Call>
  void Run(const char* kind, Call call) {
    const double start = Now();
    call();
    seconds_[kind] += Now() - start;
    for (const auto& [name, buffer] : outputs_) computed_[name] = {buffer.begin(), buffer.end()};
    inputs_.clear();
    outputs_.clear();
  }

  const Client& client_;
  const Capture& capture_;
  std::vector<Buffer> inputs_;
  std::map<std::string, Buffer> outputs_;
  NamedArrays computed_;
  std::map<std::string, double> seconds_ = {{"collocate", 0}, {"integrate", 0}};
};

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
  const std::string name = fs::path(file).filename();
  const RankResult& failed = *std::ranges::max_element(ranks, {}, &RankResult::exit_status);
  if (failed.exit_status != 0) {
    table.push_back(
        {name, "-", "-", "-", "-", "-", "-", failed.exit_status == 2 ? "REFUSED" : "FAILED"});
    Complain(file + ": " + failed.error);
    return failed.exit_status;
  }
  const auto worst = [&](const char* pointer) -> const nlohmann::json& {
    const nlohmann::json::json_pointer key(pointer);
    return std::ranges::max_element(
               ranks, {}, [&](const RankResult& rank) { return rank.report.at(key).get<double>(); })
        ->report;
  };
  const auto milliseconds = [&](const std::string& kind) {
    return absl::StrFormat(
        "%.2f", 1e3 * worst(("/seconds/" + kind).c_str())["seconds"][kind].get<double>());
  };
  const nlohmann::json& report = worst("/error");
  const double error = report["error"];
  table.push_back({name, report["tasks"].dump(), report["calls"].dump(), milliseconds("create"),
                   milliseconds("collocate"), milliseconds("integrate"),
                   absl::StrFormat("%.1e", error), error <= kTolerance ? "ok" : "WRONG"});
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
        const Capture capture = ReadCapture(options.FileOf(rank));
        const Client client = daemon.Connect(options.transport);
        Player player(client, capture);
        barrier();
        player.Play();
        if (!options.output.empty() && rank % options.ranks == 0) {
          WriteWhole(OutputPath(options, options.FileOf(rank)), capture.encode(player.computed()));
        }
        return player.Report();
      });

  Table table = {{"capture", "tasks", "calls", "create ms", "collocate ms", "integrate ms", "error",
                  "result"}};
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
