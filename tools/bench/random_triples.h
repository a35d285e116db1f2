// The made-up jobs of `bench triples`.

#ifndef RANKMUX_TOOLS_BENCH_RANDOM_TRIPLES_H_
#define RANKMUX_TOOLS_BENCH_RANDOM_TRIPLES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "rankmux/client.h"

namespace rankmux::tools {

// Sets the sizes of `job` from NOxNV, or for an open shell ALPHA+BETAxNV. Throws BadInput.
rankmux_tensors_desc WithSizes(const std::string& text, rankmux_tensors_desc job);

// Consecutive tuples that have the same spins. Their flops are those that atrip counts, or for an
// open shell those that antisymmetry leaves.
struct TuplesOfSpins {
  uint64_t count;
  double flops_of_each;
};
std::vector<TuplesOfSpins> TuplesOf(const rankmux_tensors_desc& job);

// They are sealed, and have no symmetry.
Tensors RandomTensors(const Client& client, const rankmux_tensors_desc& job);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_RANDOM_TRIPLES_H_
