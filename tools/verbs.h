// The verbs of the rankmux command. Each returns the exit status, or throws.

#ifndef RANKMUX_TOOLS_VERBS_H_
#define RANKMUX_TOOLS_VERBS_H_

#include <optional>
#include <string>
#include <vector>

#include "tools/daemon.h"
#include "tools/triples/options.h"

namespace rankmux::tools {

struct Options {
  DaemonOptions daemon;
  std::string transport = "shm";
  std::vector<std::string> files;
  int ranks = 1;  // For each file.
  bool json = false;

  bool watch = false;  // Of status.
  bool prometheus = false;

  std::string output;  // Of replay.

  int repeats = 15;  // Of the benchmarks.
  int peer_repeats = 5;
  std::string peer;

  bool tau = false;  // Of bench grid.
  std::optional<int> l;
  std::optional<int> l_atoms;

  std::vector<std::string> workloads = {"deep", "shallow", "libsmm_acc"};  // Of bench multiply.
  std::vector<std::string> shapes = {"4x4x4",    "5x5x5",    "13x13x13",    "23x23x23",
                                     "32x32x32", "64x64x64", "128x128x128", "5/13x5/13x5/13",
                                     "128x4x4",  "4x4x128",  "128x128x4"};
  int tasks = 30000;

  TriplesOptions triples;  // Of triples and its benchmark.
  uint64_t device_memory = 0;
  std::vector<std::string> sizes = {"10x100", "20x200", "40x400"};
  double seconds = 4;

  std::vector<std::string> command;  // Of run.
  bool cp2k = false;
  bool strict = false;
  std::string record;
  std::string dbm = "auto";

  std::string cp2k_program;  // Of doctor.
  bool self_test = false;

  int total_ranks() const { return ranks * static_cast<int>(files.size()); }
  const std::string& FileOf(int rank) const { return files[rank / ranks]; }
};

int Run(const Options& options);
int Doctor(const Options& options);
int Replay(const Options& options);
int Status(const Options& options);
int Triples(const Options& options);
int BenchGrid(const Options& options);
int BenchMultiply(const Options& options);
int BenchTriples(const Options& options);
int BenchLatency(const Options& options);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_VERBS_H_
