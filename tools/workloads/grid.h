// Task lists with their calls, for replay and the benchmarks.

#ifndef RANKMUX_TOOLS_WORKLOADS_GRID_H_
#define RANKMUX_TOOLS_WORKLOADS_GRID_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "rankmux/client.h"
#include "tools/workloads/capture_files.h"
#include "tools/workloads/recording.h"

namespace rankmux::tools {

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

inline int64_t PointsOf(const rankmux_level& level) {
  return int64_t{level.npts_local[0]} * level.npts_local[1] * level.npts_local[2];
}

// All throw BadInput or capture::FormatError, also for a file of another kind.
GridCapture AsGridCapture(const CaptureFile& file);
GridCapture ParseTaskFile(const std::string& text);
inline GridCapture ReadGridCapture(const std::filesystem::path& path) {
  return AsGridCapture(ReadCaptureFile(path));
}

// `tasks`, if given, is a copy of the capture's in shared memory.
TaskList CreateTaskList(const Client& client, const GridCapture& capture,
                        const rankmux_task* tasks = nullptr);

// A list of s-s tasks with one element in pab, on a grid of 512 points.
GridCapture TinyCapture(int tasks);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_WORKLOADS_GRID_H_
