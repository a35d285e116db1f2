#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <thread>

#include "absl/strings/str_format.h"
#include "tools/common/flags.h"
#include "tools/common/operator_calls.h"
#include "tools/common/output.h"
#include "tools/common/verb.h"
#include "tools/status/prometheus.h"

namespace rankmux::tools {
namespace {

struct Options {
  bool json = false;
  bool prometheus = false;
  bool watch = false;
};

void AddFlags(CLI::App& verb, Options& options) {
  AddJsonFlag(verb, options.json);
  verb.add_flag("--prometheus", options.prometheus, "Print Prometheus's text format")
      ->excludes("--json");
  verb.add_flag("--watch", options.watch, "Print it anew every second, until the daemon stops");
}

using json = nlohmann::ordered_json;

std::string Megabytes(double bytes) { return absl::StrFormat("%.1f", 1e-6 * bytes); }

void AddUsage(Table& table, const std::string& session, const json& usages) {
  const auto seconds = [](double value) { return absl::StrFormat("%.3f", value); };
  for (const auto& [kind, usage] : usages.items()) {
    const double launches = usage["launches"];
    table.push_back(
        {kind, session, usage["calls"].dump(), usage["failures"].dump(),
         seconds(usage["queue_seconds"]), seconds(usage["transfer_seconds"]),
         seconds(usage["kernel_seconds"]), Megabytes(usage["bytes"]),
         launches > 0 ? absl::StrFormat("%.1f", usage["calls"].get<double>() / launches) : "-"});
  }
}

void PrintTables(const json& status) {
  for (const auto& [key, value] : status.items()) {
    if (!value.is_structured())
      absl::PrintF("%-13s %s\n", key, value.is_string() ? value.get<std::string>() : value.dump());
  }
  Table ranks = {{"rank", "session", "host MB", "device MB"}};
  Table work = {{"request", "session", "calls", "failed", "queue s", "transfer s", "kernel s", "MB",
                 "per launch"}};
  AddUsage(work, "all", status["usage"]);
  for (const json& rank : status["ranks"]) {
    ranks.push_back({rank["label"], rank["session"].dump(), Megabytes(rank["host_bytes"]),
                     Megabytes(rank["device_bytes"])});
    AddUsage(work, rank["session"].dump(), rank["usage"]);
  }
  for (const Table* table : {&ranks, &work}) {
    if (table->size() == 1) continue;
    absl::PrintF("\n");
    Print(*table);
  }
}

int Status(const Options& options) {
  while (true) {
    const json status = QueryStatus();
    if (options.watch && isatty(STDOUT_FILENO) != 0) absl::PrintF("\33[H\33[J");
    if (options.json) {
      Print(status);
    } else if (options.prometheus) {
      absl::PrintF("%s", AsPrometheusText(status));
    } else {
      absl::PrintF("%-13s %s\n", "node", status["node"].get<std::string>());
      for (const json& daemon : status["daemons"]) {
        if (&daemon != &status["daemons"][0]) absl::PrintF("\n");
        PrintTables(daemon);
      }
    }
    if (!options.watch) return 0;
    absl::PrintF("\n");
    std::fflush(stdout);
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

const VerbRegistration kVerb("status",
                             {"Show what the node's daemons are doing", AddFlags, Status});

}  // namespace
}  // namespace rankmux::tools
