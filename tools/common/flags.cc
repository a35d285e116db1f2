#include "tools/common/flags.h"

#include "proto/wire.h"
#include "tools/common/bad_input.h"
#include "tools/common/ranks.h"

namespace rankmux::tools {

void RankFiles::CheckTotal() const {
  if (total_ranks() <= kMaxRanks) return;
  throw BadInput("the files and --ranks make " + std::to_string(total_ranks()) +
                 " ranks, and the limit is " + std::to_string(kMaxRanks));
}

void AddRankFilesFlags(CLI::App& verb, RankFiles& rank_files) {
  verb.add_option("FILE", rank_files.files, "Captures or .task files")->required()->default_str("");
  verb.add_option("--ranks", rank_files.ranks, "Processes for each file")
      ->check(CLI::Range(1, kMaxRanks));
}

void AddBackendFlag(CLI::App& verb, DaemonOptions& daemon) {
  verb.add_option("--backend", daemon.backend,
                  "A private daemon is started unless the running one has this back end")
      ->check(CLI::IsMember(wire::kBackends));
}

void AddNoBatchingFlag(CLI::App& verb, DaemonOptions& daemon) {
  verb.add_flag("--no-batching", daemon.no_batching, "Use a private daemon that does not batch");
}

void AddTransportFlag(CLI::App& verb, std::string& transport) {
  verb.add_option("--transport", transport, "The carrier")->check(CLI::IsMember({"shm", "grpc"}));
}

void AddJsonFlag(CLI::App& verb, bool& json) { verb.add_flag("--json", json, "Print JSON"); }

void AddRepeatsFlag(CLI::App& verb, int& repeats) {
  verb.add_option("--repeats", repeats, "Timed calls of each kind")->check(CLI::Range(1, 10000));
}

void AddDeviceMemoryFlag(CLI::App& verb, uint64_t& bytes) {
  verb.add_option("--device-memory", bytes,
                  "The most to take of a GPU, such as 20GiB; larger tensors are streamed")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
      ->default_str("");
}

}  // namespace rankmux::tools
