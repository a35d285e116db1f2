#ifndef RANKMUX_TOOLS_TRIPLES_OPTIONS_H_
#define RANKMUX_TOOLS_TRIPLES_OPTIONS_H_

#include <array>
#include <cstdint>
#include <string>

#include "tools/triples/sizes.h"

namespace CLI {
class App;
}

namespace rankmux::tools {

struct TriplesOptions {
  TriplesSize job;
  std::array<std::string, RANKMUX_NUM_TENSORS> files;
  int64_t max_iterations = 0;

  double report_percent = 10;
  int64_t report_tuples = 0;

  std::string checkpoint_path;
  int64_t checkpoint_tuples = 0;
  double checkpoint_percent = 0;
  bool no_checkpoint = false;
};

void AddAtripFlags(CLI::App& verb, TriplesOptions& options);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_OPTIONS_H_
