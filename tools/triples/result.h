#ifndef RANKMUX_TOOLS_TRIPLES_RESULT_H_
#define RANKMUX_TOOLS_TRIPLES_RESULT_H_

#include <cstdint>
#include <string>

#include "nlohmann/json.hpp"
#include "tools/triples/options.h"

namespace rankmux::tools {

// The energies of consecutive tuples, and how they were computed.
struct Result {
  // Adds the result of the tuples that follow, which were computed at the same time.
  void Append(const Result& next);

  // Throws unless it has reached the standard output.
  void Print(const TriplesOptions& options) const;

  std::string inputs;  // The hash of the tensors.
  uint64_t first_tuple = 0, tuples = 0, resumed_tuples = 0;
  double energy = 0, energy_ct = 0;
  double seconds = 0;
  bool streamed = false;
  std::string backend, device;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, inputs, first_tuple, tuples, resumed_tuples, energy,
                                   energy_ct, seconds, streamed, backend, device)

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_RESULT_H_
