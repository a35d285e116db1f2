// The daemon's unary gRPC methods. They start threads, so do not fork after calling one.

#ifndef RANKMUX_TOOLS_COMMON_OPERATOR_CALLS_H_
#define RANKMUX_TOOLS_COMMON_OPERATOR_CALLS_H_

#include <string>

#include "nlohmann/json.hpp"

namespace rankmux::tools {

// The keys of `rankmux status --json`.
nlohmann::ordered_json QueryStatus();

struct Ceilings {
  double fmas_per_second = 0;       // Zero if the back end cannot tell.
  double bus_bytes_per_second = 0;  // Zero if nothing crosses a bus.
  double matrix_fmas_per_second = 0;
  double memory_bytes_per_second = 0;  // Zero for host memory.
};

Ceilings QueryCeilings(const std::string& directory);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_OPERATOR_CALLS_H_
