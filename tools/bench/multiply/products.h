// Times whole sparse products, and what NVIDIA's libraries make of the same matrices.

#ifndef RANKMUX_TOOLS_BENCH_MULTIPLY_PRODUCTS_H_
#define RANKMUX_TOOLS_BENCH_MULTIPLY_PRODUCTS_H_

#include <optional>
#include <string>

#include "nlohmann/json.hpp"
#include "tools/bench/cuda_peer.h"
#include "tools/workloads/sparse.h"

namespace rankmux::tools {

// Square matrices of equal blocks, which fill a band around the diagonal that wraps at the edges.
struct BandShape {
  // Takes BLOCKSxSIZExPERCENT. Throws BadInput.
  static BandShape Parse(const std::string& text);

  SparseProduct MakeProduct() const;

  int blocks, size, band;
};

// Returns the median "seconds" of the call from shared memory to shared memory, its "flops", and
// the "bytes" that cross the bus.
nlohmann::json TimeProduct(const Client& client, const SparseProduct& product, int repeats);

// The peers get their data resident, which favours them. Each is empty if it fails, as for lack of
// memory.
std::optional<double> DenseCublasSeconds(const CudaPeer& cuda, const BandShape& shape);
std::optional<double> CusparseSeconds(const CudaPeer& cuda, const BandShape& shape);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_MULTIPLY_PRODUCTS_H_
