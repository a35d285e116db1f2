// Flags that mean the same in several verbs.

#ifndef RANKMUX_TOOLS_COMMON_FLAGS_H_
#define RANKMUX_TOOLS_COMMON_FLAGS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "tools/common/daemon.h"

namespace rankmux::tools {

// Files that mock ranks work on, with so many ranks for each.
struct RankFiles {
  int total_ranks() const { return ranks * static_cast<int>(files.size()); }
  const std::string& FileOf(int rank) const { return files[rank / ranks]; }

  // Throws BadInput if they are too many.
  void CheckTotal() const;

  std::vector<std::string> files;
  int ranks = 1;
};

void AddRankFilesFlags(CLI::App& verb, RankFiles& rank_files);
void AddBackendFlag(CLI::App& verb, DaemonOptions& daemon);
void AddNoBatchingFlag(CLI::App& verb, DaemonOptions& daemon);
void AddTransportFlag(CLI::App& verb, std::string& transport);
void AddJsonFlag(CLI::App& verb, bool& json);
void AddRepeatsFlag(CLI::App& verb, int& repeats);
void AddDeviceMemoryFlag(CLI::App& verb, uint64_t& bytes);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_FLAGS_H_
