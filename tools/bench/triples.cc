// Times the first tuples of random tensors by the wall clock, from the request to its reply. Of an
// open shell it takes the same share of each spin case.

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "tools/bench/cuda_peer.h"
#include "tools/bench/random.h"
#include "tools/bench/random_triples.h"
#include "tools/common/bad_input.h"
#include "tools/common/flags.h"
#include "tools/common/output.h"
#include "tools/common/ranks.h"
#include "tools/common/verb.h"
#include "tools/workloads/grid.h"

namespace rankmux::tools {
namespace {

struct Options {
  uint64_t device_memory = 0;
  std::vector<std::string> sizes = {"10x100", "20x200", "40x400"};
  double seconds = 4;
  bool is_complex = false, with_ct = false;
  int naux = 0;
  DaemonOptions daemon;
  std::string transport = "shm";
  bool json = false;
};

void AddFlags(CLI::App& verb, Options& options) {
  AddDeviceMemoryFlag(verb, options.device_memory);
  verb.add_option("--sizes", options.sizes, "The jobs; an open shell is such as 21+20x200")
      ->delimiter(',')
      ->type_name("NOxNV");
  verb.add_option("--naux", options.naux, "With the factors of so many fitting functions");
  verb.add_option("--seconds", options.seconds, "Each stops after about so long")
      ->check(CLI::Range(1e-3, 1e6));
  verb.add_flag("--complex", options.is_complex, "With complex tensors");
  verb.add_flag("--cT", options.with_ct, "With (cT), whose flops do not count");
  AddBackendFlag(verb, options.daemon);
  AddTransportFlag(verb, options.transport);
  AddJsonFlag(verb, options.json);
}

using json = nlohmann::ordered_json;

// The slowest of another client's small grid calls, while the job runs for so long.
double LongestGridCall(const Client& other, const Tensors& tensors, double seconds) {
  const TaskList list = CreateTaskList(other, TinyCapture(1));
  const Buffer pab = other.Allocate(1), grid = other.Allocate(512);
  pab[0] = 1;
  const CollocateArgs args = {.pab = pab, .grids = {grid}};
  list.Collocate(args);

  rankmux_triples_result result = {};
  const Request request = tensors.TriplesAsync({}, result);
  double longest = 0;
  for (const double end = Now() + seconds; Now() < end && !request.Ready();) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const double start = Now();
    list.Collocate(args);
    longest = std::max(longest, Now() - start);
  }
  request.Cancel();
  return longest;
}

struct Timing {
  uint64_t tuples = 0;
  double flops = 0, seconds = 0;
  bool streamed = false;
};

// Runs this share of the tuples of each spin case, and at least one.
Timing Time(const Tensors& tensors, const std::vector<TuplesOfSpins>& cases, double share) {
  Timing timing;
  const double start = Now();
  uint64_t first = 0;
  for (const auto [count, flops_of_each] : cases) {
    const double tuples = std::max(1.0, std::min(share, 1.0) * static_cast<double>(count));
    const rankmux_triples_result result =
        tensors.Triples({.first_tuple = first, .max_tuples = static_cast<uint64_t>(tuples)});
    timing = {timing.tuples + result.tuples,
              timing.flops + flops_of_each * static_cast<double>(result.tuples), Now() - start,
              result.streamed != 0};
    first += count;
  }
  return timing;
}

json Measure(const Daemon& daemon, const rankmux_tensors_desc& job, const Options& options) {
  const double start = Now();
  const Tensors tensors = RandomTensors(daemon.Connect(options.transport), job);
  const double loading = Now() - start;
  const std::vector<TuplesOfSpins> cases = TuplesOf(job);
  uint64_t total = 0;
  for (const TuplesOfSpins& each : cases) total += each.count;
  if (total == 0) throw BadInput("--sizes: a job has too few holes for any triple");

  // Shorter runs warm the device up, and tell how many tuples fill the time.
  Time(tensors, cases, 0);  // OpenCL may compile its kernels.
  Timing timing = Time(tensors, cases, 0);
  const auto share = [&] {
    return static_cast<double>(timing.tuples) / static_cast<double>(total);
  };
  while (timing.tuples < total && timing.seconds < std::min(1.0, options.seconds / 8))
    timing = Time(tensors, cases, 4 * share());
  timing = Time(tensors, cases, share() * options.seconds / timing.seconds);

  return {{"no", job.no},
          {"no_beta", job.is_open_shell != 0 ? json(job.no_beta) : json()},
          {"nv", job.nv},
          {"naux", job.naux},
          {"complex", job.is_complex != 0},
          {"ct", job.with_ct != 0},
          {"streamed", timing.streamed},
          {"load_seconds", loading},
          {"tuples", timing.tuples},
          {"total_tuples", total},
          {"seconds", timing.seconds},
          {"tflops", 1e-12 * timing.flops / timing.seconds},
          {"longest_grid_call_ms",
           1e3 * LongestGridCall(daemon.Connect(), tensors, std::min(1.0, options.seconds / 4))}};
}

std::optional<double> DgemmTeraflops() try {
  constexpr int kSize = 8192, kPlain = 0, kTransposed = 1;
  const CudaPeer cuda;
  std::vector<double> values(size_t{kSize} * kSize);
  Randomize(values);
  const auto a = cuda.Upload(values), b = cuda.Upload(values),
             c = cuda.Allocate<double>(values.size());
  const double alpha = 1, beta = 0;
  return 2e-12 * kSize * kSize * kSize / cuda.Seconds([&] {
    cuda.Cublas("cublasDgemm_v2", kTransposed, kPlain, kSize, kSize, kSize, &alpha, a.get(), kSize,
                b.get(), kSize, &beta, c.get(), kSize);
  });
} catch (const Error& error) {
  PrintError(std::string("cuBLAS is left out: ") + error.what());
  return std::nullopt;
}

void PrintTable(const json& report) {
  const json& dgemm = report["dgemm_tflops"];
  const auto figure = [](double value) { return absl::StrFormat("%.3g", value); };
  Table table = {{"no x nv", "tuples", "of", "load s", "run s", "TFLOP/s", "of DGEMM",
                  "longest grid call ms"}};
  for (const json& row : report["results"]) {
    table.push_back(
        {absl::StrFormat("%s%s x %s%s", row["no"].dump(),
                         row["no_beta"].is_null() ? "" : "+" + row["no_beta"].dump(),
                         row["nv"].dump(), row["streamed"].get<bool>() ? ", streamed" : ""),
         row["tuples"].dump(), row["total_tuples"].dump(), figure(row["load_seconds"]),
         figure(row["seconds"]), figure(row["tflops"]),
         dgemm.is_null()
             ? "-"
             : absl::StrFormat("%.0f%%", 100 * row["tflops"].get<double>() / dgemm.get<double>()),
         figure(row["longest_grid_call_ms"])});
  }
  absl::PrintF("Triples by the %s back end on %s\n\n", report["backend"].get<std::string>(),
               report["device"].get<std::string>());
  Print(table);
  if (!dgemm.is_null()) absl::PrintF("\ncuBLAS's DGEMM of size 8192: %s TFLOP/s\n", figure(dgemm));
}

int BenchTriples(const Options& options) {
  std::vector<rankmux_tensors_desc> jobs;
  jobs.reserve(options.sizes.size());
  for (const std::string& sizes : options.sizes) {
    jobs.push_back(WithSizes(sizes, {.is_complex = options.is_complex ? 1 : 0,
                                     .with_ct = options.with_ct ? 1 : 0,
                                     .device_bytes = options.device_memory,
                                     .naux = options.naux}));
  }

  json report;
  // A private daemon leaves the GPU before cuBLAS asks for it.
  WithDaemon(options.daemon, [&](const Daemon& daemon) {
    report = {{"backend", daemon.backend()},
              {"device", daemon.device()},
              {"dgemm_tflops", nullptr},
              {"results", json::array()}};
    for (const rankmux_tensors_desc& job : jobs) {
      try {
        report["results"].push_back(Measure(daemon, job, options));
      } catch (const Error& error) {
        if (error.status() != RANKMUX_RESOURCE_EXHAUSTED) throw;
        PrintError(absl::StrFormat("%d x %d is left out: %s", job.no, job.nv, error.what()));
      }
    }
    return 0;
  });
  if (report["results"].empty()) return 1;
  if (const auto dgemm = report["backend"] == "cuda" ? DgemmTeraflops() : std::nullopt)
    report["dgemm_tflops"] = *dgemm;
  options.json ? Print(report) : PrintTable(report);
  return 0;
}

const VerbRegistration kVerb("bench triples",
                             {"Time (T) on random tensors", AddFlags, BenchTriples});

}  // namespace
}  // namespace rankmux::tools
