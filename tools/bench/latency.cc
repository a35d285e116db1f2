#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "tools/common/flags.h"
#include "tools/common/output.h"
#include "tools/common/ranks.h"
#include "tools/common/verb.h"
#include "tools/workloads/grid.h"

namespace rankmux::tools {
namespace {

struct Options {
  DaemonOptions daemon;
  bool json = false;
};

void AddFlags(CLI::App& verb, Options& options) {
  AddBackendFlag(verb, options.daemon);
  AddJsonFlag(verb, options.json);
}

constexpr int kWarmUps = 100;
constexpr int kRepeats = 2000;

template <class Call>
nlohmann::ordered_json Time(const char* request, const char* transport, Call call) {
  std::vector<double> microseconds;
  for (int i = -kWarmUps; i < kRepeats; ++i) {
    const double start = Now();
    call();
    if (i >= 0) microseconds.push_back(1e6 * (Now() - start));
  }
  std::ranges::sort(microseconds);
  return {{"request", request},
          {"transport", transport},
          {"median_us", microseconds[kRepeats / 2]},
          {"p99_us", microseconds[kRepeats * 99 / 100]}};
}

int MeasureAll(const Options& options, const Daemon& daemon) {
  nlohmann::ordered_json results;
  for (const char* transport : {"shm", "grpc"}) {
    const Client client = daemon.Connect(transport);
    const Buffer pab = client.Allocate(1), grid = client.Allocate(512);
    pab[0] = 1;
    const CollocateArgs args = {.pab = pab, .grids = {grid}};
    results.push_back(Time("ping", transport, [&] { client.Ping(); }));
    for (const auto& [name, tasks] : {std::pair{"empty_collocate", 0}, {"one_task_collocate", 1}}) {
      const TaskList list = CreateTaskList(client, TinyCapture(tasks));
      results.push_back(Time(name, transport, [&] { list.Collocate(args); }));
    }
  }

  if (options.json) {
    Print(nlohmann::ordered_json{
        {"backend", daemon.backend()}, {"device", daemon.device()}, {"results", results}});
    return 0;
  }
  Table table = {{"request", "transport", "median us", "p99 us"}};
  for (const auto& row : results) {
    table.push_back({row["request"], row["transport"],
                     absl::StrFormat("%.1f", row["median_us"].get<double>()),
                     absl::StrFormat("%.1f", row["p99_us"].get<double>())});
  }
  absl::PrintF("Round trips to the %s back end on %s\n\n", daemon.backend(), daemon.device());
  Print(table);
  return 0;
}

int BenchLatency(const Options& options) {
  return WithDaemon(options.daemon,
                    [&](const Daemon& daemon) { return MeasureAll(options, daemon); });
}

const VerbRegistration kVerb("bench latency",
                             {"Time requests that have no work", AddFlags, BenchLatency});

}  // namespace
}  // namespace rankmux::tools
