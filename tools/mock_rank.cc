#include "tools/mock_rank.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace rankmux::tools {

TaskList CreateTaskList(const Client& client, const GridCapture& capture,
                        const rankmux_task* tasks) {
  std::vector<rankmux_basis> kinds;
  kinds.reserve(capture.kinds.size());
  for (const Basis& basis : capture.kinds) {
    kinds.push_back({static_cast<int32_t>(basis.sets.size()), basis.nsgf, basis.maxco, basis.maxpgf,
                     basis.sets.data(), basis.sphi.data(), basis.zet.data()});
  }
  return client.CreateTaskList({.orthorhombic = capture.orthorhombic ? 1 : 0,
                                .nlevels = capture.levels.size(),
                                .nkinds = kinds.size(),
                                .natoms = capture.atom_kinds.size(),
                                .nblocks = capture.block_offsets.size(),
                                .ntasks = capture.tasks.size(),
                                .levels = capture.levels.data(),
                                .kinds = kinds.data(),
                                .atom_positions = capture.atom_positions.data(),
                                .atom_kinds = capture.atom_kinds.data(),
                                .block_offsets = capture.block_offsets.data(),
                                .tasks = tasks != nullptr ? tasks : capture.tasks.data()});
}

GridCapture TinyCapture(int tasks) {
  return {.orthorhombic = true,
          .buffer_length = 1,
          .levels = {{.npts_global = {8, 8, 8},
                      .npts_local = {8, 8, 8},
                      .dh = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                      .dh_inv = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}},
          .kinds = {{1, 1, 1, {{.npgf = 1, .nsgf = 1}}, {1}, {1}}},
          .atom_positions = {4, 4, 4},
          .atom_kinds = {0},
          .block_offsets = {0},
          .tasks = std::vector<rankmux_task>(tasks, {.radius = 2})};
}

ResidentBatch::ResidentBatch(const Client& client, const MultiplyBatch& batch)
    : tasks(client.Allocate<rankmux_multiply_task>(batch.tasks.size())),
      a(client.CreateArray(batch.a_length)),
      b(client.CreateArray(batch.b_length)),
      c(client.CreateArray(batch.c_length)) {
  std::ranges::copy(batch.tasks, tasks.begin());
}

double ScaledError(std::span<const double> actual, std::span<const double> expected,
                   double least_scale) {
  double error = 0, scale = least_scale;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double difference = std::abs(actual[i] - expected[i]);
    if (!std::isfinite(difference)) return INFINITY;
    error = std::max(error, difference);
    scale = std::max(scale, std::abs(expected[i]));
  }
  return error / scale;
}

}  // namespace rankmux::tools
