#ifndef RANKMUX_TOOLS_TRIPLES_OPTIONS_H_
#define RANKMUX_TOOLS_TRIPLES_OPTIONS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "tools/common/daemon.h"
#include "tools/triples/sizes.h"

namespace CLI {
class App;
}

namespace rankmux::tools {

struct TriplesOptions {
  struct Part {
    int index, count;
  };

  // The first tuples of the job, which its parts divide.
  uint64_t wanted_tuples() const {
    return max_iterations > 0 ? std::min<uint64_t>(max_iterations, job.tuples()) : job.tuples();
  }
  std::optional<TupleRange> RangeOfPart() const;

  TriplesSize job;
  std::array<std::string, kTensorSpecs.size()> files;
  int64_t max_iterations = 0;

  std::optional<Part> part;
  std::string distribute;
  double wait_seconds = 60;

  double report_percent = 10;
  int64_t report_tuples = 0;
  bool json = false;

  std::string checkpoint_path;
  int64_t checkpoint_tuples = 0;
  double checkpoint_percent = 0;
  bool no_checkpoint = false;

  uint64_t device_memory = 0;
  DaemonOptions daemon;
  std::string transport = "shm";
};

void AddTriplesFlags(CLI::App& verb, TriplesOptions& options);

// Fills in what the flags imply. Throws BadInput if they do not fit together.
TriplesOptions Completed(TriplesOptions options);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_OPTIONS_H_
