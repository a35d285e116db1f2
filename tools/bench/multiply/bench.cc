// Times the kernels of single batches by the device's clock, on random resident data. Then ranks
// stream the batches of captures through the daemon, which is timed by the wall clock, as are
// whole sparse products.

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_format.h"
#include "client/calls/multiply.h"
#include "tools/bench/multiply/peers.h"
#include "tools/bench/multiply/products.h"
#include "tools/bench/multiply/workloads.h"
#include "tools/bench/peer_verdict.h"
#include "tools/bench/random.h"
#include "tools/common/bad_input.h"
#include "tools/common/flags.h"
#include "tools/common/operator_calls.h"
#include "tools/common/output.h"
#include "tools/common/ranks.h"
#include "tools/common/verb.h"
#include "tools/workloads/multiply.h"

namespace rankmux::tools {
namespace {

struct Options {
  DaemonOptions daemon;
  std::string transport = "shm";
  bool json = false;
  int repeats = 15;
  std::vector<std::string> files;
  int ranks = 1;
  std::vector<std::string> workloads = {"deep", "shallow", "libsmm_acc", "products"};
  std::vector<std::string> shapes = {"4x4x4",    "5x5x5",    "13x13x13",    "23x23x23",
                                     "32x32x32", "64x64x64", "128x128x128", "5/13x5/13x5/13",
                                     "128x4x4",  "4x4x128",  "128x128x4"};
  int tasks = 30000;
  std::vector<std::string> products = {"512x6x5", "2048x6x3", "256x23x10", "256x23x40",
                                       "128x32x100"};
  std::string peer;
};

void AddFlags(CLI::App& verb, Options& options) {
  AddBackendFlag(verb, options.daemon);
  AddTransportFlag(verb, options.transport);
  AddNoBatchingFlag(verb, options.daemon);
  AddJsonFlag(verb, options.json);
  AddRepeatsFlag(verb, options.repeats);
  verb.add_option("FILE", options.files,
                  "Captures of whole products, or of batches, which are also streamed")
      ->default_str("");
  verb.add_option("--ranks", options.ranks, "Processes that stream")
      ->check(CLI::Range(1, kMaxRanks));
  verb.add_option("--workloads", options.workloads, "The synthetic batches, and whole products")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"deep", "shallow", "libsmm_acc", "products", "none"}));
  verb.add_option("--shapes", options.shapes, "Of the deep and shallow ones; 5/13 mixes two sizes")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("MxNxK");
  verb.add_option("--tasks", options.tasks, "In each of those")
      ->check(CLI::Range(1, int{RANKMUX_MAX_MULTIPLY_TASKS}));
  verb.add_option("--products", options.products,
                  "Banded matrices: their block rows, block size and fill")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("BLOCKSxSIZExPERCENT");
  verb.add_option("--peer", options.peer, "Also time this library, which exports CP2K's DBM kernel")
      ->type_name("LIB");
}

using nlohmann::json;
using nlohmann::ordered_json;

constexpr double kPeerTolerance = 1e-12;
constexpr size_t kComparedDoubles = 1 << 22;
constexpr int kStreamedPerRepeat = 32;

struct Workload {
  std::string name;
  MultiplyBatch batch;
};

struct WholeProduct {
  std::string name;
  std::optional<BandShape> shape;  // Empty for a capture.
  SparseProduct captured;
};

struct Inputs {
  std::vector<Workload> captured;  // Also the last of `batches`.
  std::vector<Workload> batches;
  std::vector<WholeProduct> products;
};

void AddCapture(const std::string& path, Inputs& inputs) try {
  const CaptureFile file = ReadCaptureFile(path);
  const std::string name = PlainName(path).stem();
  if (file.kind() == "sparse")
    return inputs.products.push_back({name, {}, AsSparseCapture(file).product});
  inputs.captured.push_back({name, AsMultiplyCapture(file).batch});
  if (inputs.captured.back().batch.tasks.empty()) throw BadInput("it has no tasks");
  inputs.batches.push_back(inputs.captured.back());
} catch (const std::runtime_error& error) {
  throw BadInput(path + ": " + error.what());
}

std::vector<Workload> Synthetic(const Options& options) {
  std::vector<Workload> workloads;
  const auto wanted = [&](const char* name) {
    return std::ranges::count(options.workloads, name) > 0;
  };
  for (const auto& [name, depth] : {std::pair{"deep", 52}, {"shallow", 5}}) {
    if (!wanted(name)) continue;
    for (const std::string& shape : options.shapes) {
      workloads.push_back(
          {shape + " " + name, DbmWorkload(ParseShape(shape), depth, options.tasks)});
    }
  }
  for (const int size : {5, 13, 23, 32}) {
    if (!wanted("libsmm_acc")) break;
    workloads.push_back(
        {absl::StrFormat("%dx%dx%d libsmm_acc", size, size, size), LibsmmAccWorkload(size)});
  }
  return workloads;
}

// Returns the values that it wrote.
Buffer WriteRandom(const Client& client, const Array& array, size_t length) {
  Buffer values = client.Allocate(length);
  Randomize(values);
  array.Write(values);
  return values;
}

struct Peers {
  std::optional<CudaPeer> cuda;
  std::optional<Library> cp2k;
};

json TimeKernels(const Client& client, const MultiplyBatch& batch, const Peers& peers,
                 int repeats) {
  const ResidentBatch resident(client, batch);
  const Buffer a = WriteRandom(client, resident.a, batch.a_length);
  const Buffer b = WriteRandom(client, resident.b, batch.b_length);
  const rankmux_multiply_desc desc = {
      sizeof desc,         batch.alpha,           resident.a.handle(),  resident.b.handle(),
      resident.c.handle(), resident.tasks.size(), resident.tasks.data()};
  const auto median = [&](int runs, int extra_repeats = 0, bool regroup = false) {
    std::vector<double> times(runs);
    for (double& time : times)
      time = client::TimeMultiply(client.get(), desc, extra_repeats, regroup);
    std::ranges::sort(times);
    return times[runs / 2];
  };
  median(1);
  Doubles ours(std::min(batch.c_length, kComparedDoubles)), theirs(ours.size());
  resident.c.Read(ours);

  // Like the peers, it is timed back to back.
  const double first = median(repeats);
  const int extra = static_cast<int>(std::clamp(0.005 / first, 1.0, 100.0));
  const auto each = [&](bool regroup) {
    return (median((repeats + 2) / 3, extra, regroup) - first) / extra;
  };
  json report = {{"first", first}, {"rankmux", each(true)}, {"without_grouping", each(false)}};
  if (!peers.cuda) return report;
  const MultiplyPeers contenders(*peers.cuda, batch, a, b);
  report["cublas"] = contenders.CublasSeconds();
  if (!peers.cp2k) return report;
  report["peer"] = contenders.Cp2kSeconds(*peers.cp2k, theirs);
  report["difference"] = ScaledError(ours, theirs);
  return report;
}

json TimeWhole(const Client& client, const WholeProduct& whole, const Peers& peers, int repeats) {
  if (!whole.shape) return TimeProduct(client, whole.captured, repeats);
  json report = TimeProduct(client, whole.shape->MakeProduct(), repeats);
  if (!peers.cuda) return report;
  if (const auto seconds = CusparseSeconds(*peers.cuda, *whole.shape))
    report["cusparse"] = *seconds;
  if (const auto seconds = DenseCublasSeconds(*peers.cuda, *whole.shape))
    report["dense_cublas"] = *seconds;
  return report;
}

// A report for each batch, and then for each product.
json TimeAll(const Options& options, const Daemon& daemon, const Inputs& inputs) {
  Peers peers;
  const bool on_nvidia = daemon.device().starts_with("NVIDIA") || daemon.backend() == "cuda";
  if (!options.peer.empty()) {
    peers.cp2k.emplace(options.peer);
    if (!on_nvidia) throw BadInput("--peer needs an NVIDIA GPU");
  }
  try {
    if (on_nvidia) peers.cuda.emplace();
  } catch (const Error& error) {
    if (peers.cp2k) throw;
    PrintError(std::string("cuBLAS is left out: ") + error.what());
  }
  const Client client = daemon.Connect(options.transport);
  json reports = json::array();
  const auto add = [&](const std::string& name, auto time) {
    try {
      reports.push_back(time());
    } catch (const Error& error) {
      throw Error(error.status(), name + ": " + error.what());
    }
  };
  for (const Workload& workload : inputs.batches)
    add(workload.name, [&] { return TimeKernels(client, workload.batch, peers, options.repeats); });
  for (const WholeProduct& whole :
       client.HasKind("sparse") ? std::span(inputs.products) : std::span<const WholeProduct>())
    add(whole.name, [&] { return TimeWhole(client, whole, peers, (options.repeats + 2) / 3); });
  return reports;
}

// When this rank began and ended with each batch. All go to one accumulator, as a shard's do.
json Stream(const Options& options, const Client& client, std::span<const Workload> workloads,
            const Barrier& barrier) {
  json intervals = json::array();
  for (const auto& [name, batch] : workloads) {
    const ResidentBatch resident(client, batch);
    WriteRandom(client, resident.a, batch.a_length);
    WriteRandom(client, resident.b, batch.b_length);
    const auto send = [&](int count) {
      barrier();
      const double start = Now();
      std::vector<Request> requests;
      while (std::ssize(requests) < count) {
        requests.push_back(
            resident.c.MultiplyAsync(batch.alpha, resident.a, resident.b, resident.tasks));
      }
      for (Request& request : requests) request.Wait();
      return json{start, Now()};
    };
    send(kStreamedPerRepeat);
    intervals.push_back(send(kStreamedPerRepeat * options.repeats));
    barrier();
  }
  return intervals;
}

std::vector<RankResult> Succeeded(std::vector<RankResult> ranks) {
  const RankResult& worst = *std::ranges::max_element(ranks, {}, &RankResult::exit_status);
  if (worst.exit_status == 0) return ranks;
  throw Error(worst.exit_status == 2 ? RANKMUX_INVALID_ARGUMENT : RANKMUX_INTERNAL, worst.error);
}

ordered_json KernelRow(const Workload& workload, const json& report, const Ceilings& ceilings) {
  const double flops = FlopsOf(workload.batch);
  ordered_json row = {{"workload", workload.name},
                      {"single_call_us", 1e6 * report["first"].get<double>()}};
  for (const std::string key : {"rankmux", "without_grouping", "cublas", "peer"}) {
    const double seconds = report.value(key, 0.0);
    if (seconds > 0) row[key + "_gflops"] = 1e-9 * flops / seconds;
  }
  double roof = 2 * ceilings.matrix_fmas_per_second;
  if (ceilings.memory_bytes_per_second > 0) {
    roof = std::min(roof, flops / LeastBytesOf(workload.batch) * ceilings.memory_bytes_per_second);
  }
  if (roof > 0) row["roof_gflops"] = 1e-9 * roof;
  if (report.contains("peer")) {
    row["speedup"] = report["peer"].get<double>() / report["rankmux"].get<double>();
    row["difference"] = report["difference"].get<double>();
  }
  return row;
}

ordered_json StreamRow(const Options& options, const Workload& workload, size_t index,
                       const std::vector<RankResult>& ranks) {
  double start = INFINITY, end = 0;
  for (const RankResult& rank : ranks) {
    start = std::min<double>(start, rank.report[index][0]);
    end = std::max<double>(end, rank.report[index][1]);
  }
  const double batches_per_second =
      1.0 * kStreamedPerRepeat * options.repeats * options.ranks / (end - start);
  return {{"workload", workload.name},
          {"million_tasks_per_second",
           1e-6 * batches_per_second * static_cast<double>(workload.batch.tasks.size())},
          {"gflops", 1e-9 * batches_per_second * FlopsOf(workload.batch)}};
}

ordered_json ProductRow(const WholeProduct& whole, const json& report, const Ceilings& ceilings) {
  const double seconds = report["seconds"];
  ordered_json row = {{"workload", whole.name},
                      {"rankmux_ms", 1e3 * seconds},
                      {"gflops", 1e-9 * report["flops"].get<double>() / seconds}};
  for (const std::string key : {"cusparse", "dense_cublas"}) {
    if (report.contains(key)) row[key + "_ms"] = 1e3 * report[key].get<double>();
  }
  if (ceilings.bus_bytes_per_second > 0)
    row["bus_floor_ms"] = 1e3 * report["bytes"].get<double>() / ceilings.bus_bytes_per_second;
  return row;
}

struct Column {
  const char* key;
  const char* heading;
  int digits = 0;
};

// Leaves out the columns that no row has.
void PrintRows(const ordered_json& rows, const std::vector<Column>& columns) {
  if (rows.empty()) return;
  Table table = {{"workload"}};
  for (const ordered_json& row : rows) table.push_back({row["workload"]});
  for (const auto& [key, heading, digits] : columns) {
    if (std::ranges::none_of(rows, [&](const auto& row) { return row.contains(key); })) continue;
    table[0].emplace_back(heading);
    for (size_t i = 0; i < rows.size(); ++i) {
      table[i + 1].push_back(rows[i].contains(key)
                                 ? absl::StrFormat("%.*f", digits, rows[i][key].get<double>())
                                 : "-");
    }
  }
  absl::PrintF("\n");
  Print(table);
}

int MeasureAll(const Options& options, const Daemon& daemon, const Inputs& inputs) {
  const auto& [captured, workloads, wholes] = inputs;
  const json reports = Succeeded(RunRanks(
      1, [&](int, const Barrier&) { return TimeAll(options, daemon, inputs); }))[0]
                           .report;
  const std::vector<RankResult> ranks =
      Succeeded(RunRanks(options.ranks, [&](int, const Barrier& barrier) {
        return Stream(options, daemon.Connect(options.transport), inputs.captured, barrier);
      }));

  const Ceilings ceilings = QueryCeilings(daemon.directory());
  ordered_json kernels = json::array(), streams = json::array(), products = json::array();
  for (size_t i = 0; i < workloads.size(); ++i)
    kernels.push_back(KernelRow(workloads[i], reports[i], ceilings));
  for (size_t i = 0; i < captured.size(); ++i)
    streams.push_back(StreamRow(options, captured[i], i, ranks));
  for (size_t i = workloads.size(); i < reports.size(); ++i)
    products.push_back(ProductRow(wholes[i - workloads.size()], reports[i], ceilings));
  if (options.json) {
    Print(ordered_json{{"backend", daemon.backend()},
                       {"device", daemon.device()},
                       {"transport", options.transport},
                       {"ranks", options.ranks},
                       {"matrix_fmas_per_second", ceilings.matrix_fmas_per_second},
                       {"memory_bytes_per_second", ceilings.memory_bytes_per_second},
                       {"kernels", kernels},
                       {"streams", streams},
                       {"products", products}});
  } else {
    absl::PrintF("%s\n", daemon.Describe(options.ranks, options.transport));
    PrintRows(kernels, {{"single_call_us", "one call us", 1},
                        {"rankmux_gflops", "GFLOP/s"},
                        {"without_grouping_gflops", "without grouping"},
                        {"cublas_gflops", "cuBLAS"},
                        {"peer_gflops", "peer"},
                        {"roof_gflops", "roof"},
                        {"speedup", "speed-up", 2}});
    PrintRows(streams,
              {{"million_tasks_per_second", "million tasks/s streamed", 1}, {"gflops", "GFLOP/s"}});
    PrintRows(products, {{"rankmux_ms", "whole product ms", 2},
                         {"gflops", "GFLOP/s"},
                         {"bus_floor_ms", "bus floor ms", 2},
                         {"cusparse_ms", "cuSPARSE ms", 2},
                         {"dense_cublas_ms", "dense cuBLAS ms", 2}});
  }
  return PeerVerdict(kernels, "workload", kPeerTolerance);
}

int BenchMultiply(const Options& options) {
  Inputs inputs = {.batches = Synthetic(options)};
  for (const std::string& text : options.products) {
    const BandShape shape = BandShape::Parse(text);
    if (std::ranges::count(options.workloads, "products") > 0)
      inputs.products.push_back({text, shape});
  }
  for (const std::string& file : options.files) AddCapture(file, inputs);
  return WithDaemon(options.daemon,
                    [&](const Daemon& daemon) { return MeasureAll(options, daemon, inputs); });
}

const VerbRegistration kVerb(
    "bench multiply",
    {"Time batches of block products and whole sparse products, synthetic or captured", AddFlags,
     BenchMultiply});

}  // namespace
}  // namespace rankmux::tools
