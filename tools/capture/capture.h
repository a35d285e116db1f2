// Recorded work with its results, whichever format it was stored in.

#ifndef RANKMUX_TOOLS_CAPTURE_CAPTURE_H_
#define RANKMUX_TOOLS_CAPTURE_CAPTURE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "rankmux/rankmux.h"
#include "tools/bad_input.h"

namespace rankmux::tools {

using Doubles = std::vector<double>;
using NamedArrays = std::map<std::string, Doubles>;

// The arrays that calls read and write, by their names in the file.
struct Recording {
  NamedArrays arrays;
  std::map<std::string, double> least_scales;  // For ScaledError, where an array's is not 1.

  // The contents of the same file, with some outputs replaced.
  std::function<std::string(const NamedArrays& outputs)> encode;
};

struct Basis {
  int32_t nsgf = 0, maxco = 0, maxpgf = 0;
  std::vector<rankmux_set> sets;
  Doubles sphi, zet;
};

// The arrays of a call are named in Recording::arrays. An empty name stands for none.
struct RecordedCollocate {
  int func = 0;
  std::string pab;
  std::vector<std::string> grids;
};

struct RecordedIntegrate {
  bool compute_tau = false;
  std::vector<std::string> grids;
  std::string hab, pab, forces, virial;
};

// Indices are zero-based here, as in rankmux.h.
struct GridCapture : Recording {
  bool orthorhombic = false;
  int64_t buffer_length = 0;  // Of pab and hab.
  std::vector<rankmux_level> levels;
  std::vector<Basis> kinds;
  Doubles atom_positions;
  std::vector<int32_t> atom_kinds;
  std::vector<int64_t> block_offsets;
  std::vector<rankmux_task> tasks;

  std::vector<RecordedCollocate> collocates;
  std::vector<RecordedIntegrate> integrates;
};

// A batch of block products, without their values.
struct MultiplyBatch {
  double alpha = 1;
  std::vector<rankmux_multiply_task> tasks;
  size_t a_length = 0, b_length = 0, c_length = 0;
};

// It has the arrays a, b, c_before and c_after, or none.
struct MultiplyCapture : Recording {
  MultiplyBatch batch;
};

using Capture = std::variant<GridCapture, MultiplyCapture>;

inline int64_t PointsOf(const rankmux_level& level) {
  return int64_t{level.npts_local[0]} * level.npts_local[1] * level.npts_local[2];
}

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_CAPTURE_CAPTURE_H_
