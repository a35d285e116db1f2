// Times each kind of call from a barrier until the last rank has its result, on random data.

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <optional>

#include "absl/strings/str_format.h"
#include "kernels/grid/problem.h"
#include "tools/bench/grid/contender.h"
#include "tools/bench/grid/floor.h"
#include "tools/bench/grid/workloads.h"
#include "tools/bench/peer_verdict.h"
#include "tools/bench/random.h"
#include "tools/common/flags.h"
#include "tools/common/operator_calls.h"
#include "tools/common/output.h"
#include "tools/common/ranks.h"
#include "tools/common/verb.h"
#include "tools/workloads/capture_files.h"
#include "tools/workloads/grid.h"

namespace rankmux::tools {
namespace {

struct Options : RankFiles {
  DaemonOptions daemon;
  std::string transport = "shm";
  bool json = false;
  int repeats = 15;
  std::string peer;
  int peer_repeats = 5;
  bool tau = false;
  std::optional<int> l, l_atoms;
};

void AddFlags(CLI::App& verb, Options& options) {
  AddRankFilesFlags(verb, options);
  AddBackendFlag(verb, options.daemon);
  AddTransportFlag(verb, options.transport);
  AddNoBatchingFlag(verb, options.daemon);
  AddJsonFlag(verb, options.json);
  AddRepeatsFlag(verb, options.repeats);
  verb.add_option("--peer", options.peer, "Also time this library, which exports CP2K's grid API")
      ->type_name("LIB");
  verb.add_option("--peer-repeats", options.peer_repeats, "As --repeats, for the peer")
      ->check(CLI::Range(1, 10000));
  verb.add_flag("--tau", options.tau, "Time the kinetic energy density instead of the density");
  CLI::Option* l =
      verb.add_option("--l", options.l, "Give every set one shell of this angular momentum")
          ->check(CLI::Range(0, grid::kMaxL));
  verb.add_option("--l-atoms", options.l_atoms, "Only the sets of the first N atoms")
      ->type_name("N")
      ->check(CLI::PositiveNumber)
      ->needs(l);
}

using nlohmann::json;
using nlohmann::ordered_json;

// Far above rounding and a tie broken the other way, and far below any mistake.
constexpr double kPeerTolerance = 1e-8;

enum class Kind : uint8_t { kCreate, kCollocate, kIntegrate };

struct Operation {
  const char* name;
  Kind kind;
  int gradient_degree = 0;
};

constexpr std::array<Operation, 5> kOperations = {{{"create", Kind::kCreate},
                                                   {"collocate", Kind::kCollocate},
                                                   {"integrate", Kind::kIntegrate},
                                                   {"integrate_forces", Kind::kIntegrate, 1},
                                                   {"integrate_virial", Kind::kIntegrate, 2}}};

void Perform(const Operation& operation, GridContender& contender) {
  switch (operation.kind) {
    case Kind::kCreate:
      return contender.Create();
    case Kind::kCollocate:
      return contender.Collocate();
    case Kind::kIntegrate:
      return contender.Integrate(operation.gradient_degree);
  }
}

std::vector<Doubles> OutputsOf(const Operation& operation, const GridContender::Arrays& arrays) {
  std::vector<std::span<double>> outputs;
  if (operation.kind == Kind::kCollocate) outputs = arrays.grids;
  if (operation.kind == Kind::kIntegrate) {
    outputs = {arrays.hab, arrays.forces, arrays.virial};
    outputs.resize(1 + operation.gradient_degree);
  }
  std::vector<Doubles> copies;
  copies.reserve(outputs.size());
  for (const std::span<double> output : outputs) copies.emplace_back(output.begin(), output.end());
  return copies;
}

// When each timed call began and ended. One call before them warms up.
json Time(const Operation& operation, GridContender& contender, int repeats,
          const Barrier& barrier) {
  Randomize(contender.arrays().pab);
  std::ranges::for_each(contender.arrays().grids, Randomize);
  json intervals;
  for (int i = -1; i < repeats; ++i) {
    barrier();
    const double start = Now();
    Perform(operation, contender);
    const double end = Now();
    if (i >= 0) intervals.push_back({start, end});
  }
  barrier();
  return intervals;
}

json RunRank(const Options& options, const Daemon& daemon, int rank, const Barrier& barrier) {
  GridCapture capture = ReadGridCapture(options.FileOf(rank));
  const Client client = daemon.Connect(options.transport);
  if (options.l) {
    CreateTaskList(client, capture);  // Checks its indices.
    SetAngularMomentum(*options.l, options.l_atoms.value_or(INT_MAX), capture);
  }
  const auto ours = NewRankmuxContender(client, capture, options.tau);
  json report;
  std::map<std::string, std::vector<Doubles>> outputs;
  for (const Operation& operation : kOperations) {
    const bool creates = operation.kind == Kind::kCreate;
    report[operation.name] = {
        {"rankmux", Time(operation, *ours, options.repeats, barrier)},
        {"fmas",
         creates ? 0 : SweepFmas(capture, operation.gradient_degree + (options.tau ? 2 : 0))},
        {"bytes", creates ? static_cast<double>(std::span(capture.tasks).size_bytes())
                          : TransferBytes(capture, operation.gradient_degree > 0 ? 2 : 1)}};
    if (!options.peer.empty()) outputs[operation.name] = OutputsOf(operation, ours->arrays());
  }
  if (options.peer.empty()) return report;

  const auto peer = NewPeerContender(options.peer, capture, options.tau);
  for (const Operation& operation : kOperations) {
    report[operation.name]["peer"] = Time(operation, *peer, options.peer_repeats, barrier);
    const std::vector<Doubles> expected = OutputsOf(operation, peer->arrays());
    double difference = 0;
    for (size_t i = 0; i < expected.size(); ++i) {
      difference = std::max(difference, ScaledError(outputs[operation.name][i], expected[i]));
    }
    report[operation.name]["difference"] = difference;
  }
  return report;
}

// The median time from the first rank's start to the last rank's end.
double MedianMilliseconds(const std::vector<RankResult>& ranks, const char* operation,
                          const char* contender) {
  std::vector<double> times;
  for (size_t i = 0; i < ranks[0].report[operation][contender].size(); ++i) {
    double start = INFINITY, end = 0;
    for (const RankResult& rank : ranks) {
      const json& interval = rank.report[operation][contender][i];
      start = std::min<double>(start, interval[0]);
      end = std::max<double>(end, interval[1]);
    }
    times.push_back(1e3 * (end - start));
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

ordered_json Summarize(const std::vector<RankResult>& ranks, const char* operation,
                       const Ceilings& ceilings) {
  double fmas = 0, bytes = 0, difference = 0;
  for (const RankResult& rank : ranks) {
    const json& report = rank.report[operation];
    fmas += report["fmas"].get<double>();
    bytes += report["bytes"].get<double>();
    difference = std::max(difference, report.value("difference", 0.0));
  }
  const auto floor = [](double work, double rate) { return rate > 0 ? 1e3 * work / rate : 0; };
  const double ours = MedianMilliseconds(ranks, operation, "rankmux");
  ordered_json row = {{"operation", operation},
                      {"rankmux_ms", ours},
                      {"arithmetic_floor_ms", floor(fmas, ceilings.fmas_per_second)},
                      {"bus_floor_ms", floor(bytes, ceilings.bus_bytes_per_second)}};
  if (ranks[0].report[operation].contains("peer")) {
    row["peer_ms"] = MedianMilliseconds(ranks, operation, "peer");
    row["speedup"] = row["peer_ms"].get<double>() / ours;
    row["difference"] = difference;
  }
  return row;
}

Table Tabulate(const ordered_json& results) {
  Table table = {
      {"operation", "rankmux ms", "FMA floor", "bus floor", "peer ms", "speed-up", "difference"}};
  for (const ordered_json& row : results) {
    std::vector<std::string>& cells = table.emplace_back();
    for (const auto& [key, value] : row.items()) {
      cells.push_back(value.is_string()     ? value.get<std::string>()
                      : value == 0          ? "-"
                      : key == "difference" ? absl::StrFormat("%.0e", value.get<double>())
                                            : absl::StrFormat("%.2f", value.get<double>()));
    }
  }
  table.front().resize(table.back().size());
  return table;
}

int MeasureAll(const Options& options, const Daemon& daemon) {
  const std::vector<RankResult> ranks = RunRanks(
      options.total_ranks(),
      [&](int rank, const Barrier& barrier) { return RunRank(options, daemon, rank, barrier); });
  const auto failed = std::ranges::max_element(ranks, {}, &RankResult::exit_status);
  if (failed->exit_status != 0) {
    PrintError(options.FileOf(static_cast<int>(failed - ranks.begin())) + ": " + failed->error);
    return failed->exit_status;
  }

  const Ceilings ceilings = QueryCeilings(daemon.directory());
  ordered_json results;
  for (const Operation& operation : kOperations) {
    results.push_back(Summarize(ranks, operation.name, ceilings));
  }
  if (options.json) {
    Print(
        ordered_json{{"backend", daemon.backend()},
                     {"device", daemon.device()},
                     {"transport", options.transport},
                     {"files", options.files},
                     {"ranks", options.total_ranks()},
                     {"tau", options.tau},
                     {"l", options.l ? ordered_json(*options.l) : ordered_json()},
                     {"l_atoms", options.l_atoms ? ordered_json(*options.l_atoms) : ordered_json()},
                     {"fmas_per_second", ceilings.fmas_per_second},
                     {"bus_bytes_per_second", ceilings.bus_bytes_per_second},
                     {"results", results}});
  } else {
    absl::PrintF("%s\n\n", daemon.Describe(options.total_ranks(), options.transport));
    Print(Tabulate(results));
  }
  return PeerVerdict(results, "operation", kPeerTolerance);
}

// Users pass whole folders of `run --record`, which has this name for DBCSR's products.
void LeaveOutProducts(std::vector<std::string>& files) {
  const auto is_product = [](const std::string& file) {
    return PlainName(file).stem().extension().string().starts_with(".dbcsr");
  };
  if (std::ranges::all_of(files, is_product)) return;
  std::erase_if(files, [&](const std::string& file) {
    if (is_product(file)) PrintError(file + " is left out: it is a sparse product");
    return is_product(file);
  });
}

int BenchGrid(const Options& given) {
  Options options = given;
  LeaveOutProducts(options.files);
  options.CheckTotal();
  return WithDaemon(options.daemon,
                    [&](const Daemon& daemon) { return MeasureAll(options, daemon); });
}

const VerbRegistration kVerb("bench grid",
                             {"Time grid calls on the task lists of captures, all ranks at once",
                              AddFlags, BenchGrid});

}  // namespace
}  // namespace rankmux::tools
