// Times the first tuples of random tensors by the wall clock, from the request to its reply.

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "tools/bench/cuda_peer.h"
#include "tools/bench/random.h"
#include "tools/common/bad_input.h"
#include "tools/common/flags.h"
#include "tools/common/output.h"
#include "tools/common/ranks.h"
#include "tools/common/verb.h"
#include "tools/triples/sizes.h"
#include "tools/workloads/grid.h"

namespace rankmux::tools {
namespace {

struct Options {
  uint64_t device_memory = 0;
  std::vector<std::string> sizes = {"10x100", "20x200", "40x400"};
  double seconds = 4;
  bool is_complex = false, with_ct = false;
  DaemonOptions daemon;
  std::string transport = "shm";
  bool json = false;
};

void AddFlags(CLI::App& verb, Options& options) {
  AddDeviceMemoryFlag(verb, options.device_memory);
  verb.add_option("--sizes", options.sizes, "The jobs")->delimiter(',')->type_name("NOxNV");
  verb.add_option("--seconds", options.seconds, "Each stops after about so long")
      ->check(CLI::Range(1e-3, 1e6));
  verb.add_flag("--complex", options.is_complex, "With complex tensors");
  verb.add_flag("--cT", options.with_ct, "With (cT), whose flops do not count");
  AddBackendFlag(verb, options.daemon);
  AddTransportFlag(verb, options.transport);
  AddJsonFlag(verb, options.json);
}

using json = nlohmann::ordered_json;

TriplesSize ParseSizes(const std::string& text, TriplesSize job) {
  const std::vector<std::string> sizes = absl::StrSplit(absl::AsciiStrToLower(text), 'x');
  if (sizes.size() != 2 || !absl::SimpleAtoi(sizes[0], &job.no) ||
      !absl::SimpleAtoi(sizes[1], &job.nv) || job.no < 1 || job.no > TriplesSize::kMaxOccupied ||
      job.nv < 2 || job.nv > TriplesSize::kMaxVirtual) {
    throw BadInput(absl::StrFormat("--sizes: %s is not NOxNV with no in 1..%d and nv in 2..%d",
                                   text, TriplesSize::kMaxOccupied, TriplesSize::kMaxVirtual));
  }
  return job;
}

Tensors RandomTensors(const Client& client, const TriplesSize& job, uint64_t device_bytes) {
  Tensors tensors = client.CreateTensors(job.desc(device_bytes));
  tensors.Write(RANKMUX_EI, std::vector(job.no, -1.0));
  tensors.Write(RANKMUX_EA, std::vector(job.nv, 1.0));
  const Buffer noise = client.Allocate(std::min(job.DoublesOf(RANKMUX_VPPPH), uint64_t{1} << 23));
  Randomize(noise);
  for (int tensor = RANKMUX_TPH; tensor < job.num_tensors(); ++tensor) {
    const uint64_t doubles = job.DoublesOf(tensor);
    for (uint64_t offset = 0; offset < doubles; offset += noise.size()) {
      tensors.Write(static_cast<rankmux_tensor>(tensor),
                    {noise.data(), std::min(noise.size(), doubles - offset)}, offset);
    }
  }
  tensors.Seal();
  return tensors;
}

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

json Measure(const Daemon& daemon, const TriplesSize& job, const Options& options) {
  const double start = Now();
  const Tensors tensors =
      RandomTensors(daemon.Connect(options.transport), job, options.device_memory);
  const double loading = Now() - start;

  // Shorter runs warm the device up, and tell how many tuples fill the time.
  rankmux_triples_result result = {};
  double seconds = 0;
  const auto run = [&](double tuples) {
    const double begin = Now();
    result = tensors.Triples({.max_tuples = static_cast<uint64_t>(std::clamp(tuples, 1.0, 1e18))});
    seconds = Now() - begin;
    return static_cast<double>(result.tuples) / seconds;
  };
  run(1);  // OpenCL may compile its kernels.
  double rate = run(1);
  while (result.tuples < job.tuples() && seconds < std::min(1.0, options.seconds / 8))
    rate = run(4 * rate * seconds);
  rate = run(rate * options.seconds);

  return {{"no", job.no},
          {"nv", job.nv},
          {"complex", job.is_complex},
          {"ct", job.with_ct},
          {"streamed", result.streamed != 0},
          {"load_seconds", loading},
          {"tuples", result.tuples},
          {"total_tuples", job.tuples()},
          {"seconds", seconds},
          {"tflops", 1e-12 * rate * job.flops_per_tuple()},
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
    table.push_back({absl::StrFormat("%s x %s%s", row["no"].dump(), row["nv"].dump(),
                                     row["streamed"].get<bool>() ? ", streamed" : ""),
                     row["tuples"].dump(), row["total_tuples"].dump(), figure(row["load_seconds"]),
                     figure(row["seconds"]), figure(row["tflops"]),
                     dgemm.is_null() ? "-"
                                     : absl::StrFormat("%.0f%%", 100 * row["tflops"].get<double>() /
                                                                     dgemm.get<double>()),
                     figure(row["longest_grid_call_ms"])});
  }
  absl::PrintF("Triples by the %s back end on %s\n\n", report["backend"].get<std::string>(),
               report["device"].get<std::string>());
  Print(table);
  if (!dgemm.is_null()) absl::PrintF("\ncuBLAS's DGEMM of size 8192: %s TFLOP/s\n", figure(dgemm));
}

int BenchTriples(const Options& options) {
  std::vector<TriplesSize> jobs;
  jobs.reserve(options.sizes.size());
  for (const std::string& sizes : options.sizes)
    jobs.push_back(
        ParseSizes(sizes, {.is_complex = options.is_complex, .with_ct = options.with_ct}));

  json report;
  // A private daemon leaves the GPU before cuBLAS asks for it.
  WithDaemon(options.daemon, [&](const Daemon& daemon) {
    report = {{"backend", daemon.backend()},
              {"device", daemon.device()},
              {"dgemm_tflops", nullptr},
              {"results", json::array()}};
    for (const TriplesSize& job : jobs) {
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
