#ifndef RANKMUX_KERNELS_GRID_TASK_LIST_H_
#define RANKMUX_KERNELS_GRID_TASK_LIST_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/grid/problem.h"
#include "kernels/grid/tables.h"

namespace rankmux::grid {

// A valid Problem with its tables. Immutable, and the daemon's own copy: kernels trust it.
class TaskList {
 public:
  struct GroupCount {
    Part part = kCore;
    Shape shape;
    int32_t tasks = 0;
  };

  // Fails with kInvalidArgument.
  static absl::StatusOr<std::shared_ptr<const TaskList>> Create(Problem problem);

  const Problem& problem() const { return problem_; }
  int num_tasks() const { return static_cast<int>(problem_.tasks.size()); }
  int num_levels() const { return static_cast<int>(problem_.levels.size()); }
  int num_atoms() const { return static_cast<int>(problem_.atom_kinds.size()); }
  const std::vector<Lattice>& lattices() const { return lattices_; }
  const std::vector<Block>& blocks() const { return blocks_; }

  // Only the groups that occur, by part and then by rising degree.
  const std::vector<GroupCount>& groups() const { return groups_; }

  // The doubles of pab and hab up to the end of the last block in use, and those of all grids.
  int64_t matrix_length() const { return matrix_length_; }
  int64_t grid_points() const { return lattices_.back().first_point + lattices_.back().points(); }

  // The doubles from the first block of the core to the end of its last.
  Stretch core() const { return core_; }

  // Whether some of the first matrix_length() doubles of pab and hab belong to no block in use.
  bool has_gaps() const { return has_gaps_; }

  // `place` takes a vector and returns where the kernels will find its contents.
  template <class Place>
  Tables PlaceTables(Place place) const {
    return {.orthorhombic = problem_.orthorhombic,
            .monomials_per_level = FirstMonomial(max_degree_ + kMaxExtraDegree + 1),
            .core_offsets = core_offsets_,
            .lattices = place(lattices_),
            .atom_positions = place(problem_.atom_positions),
            .first_set = place(first_set_),
            .first_primitive = place(first_primitive_),
            .primitives = place(primitives_),
            .weights = place(weights_),
            .blocks = place(blocks_),
            .first_atom_block = place(first_atom_block_),
            .atom_blocks = place(atom_blocks_),
            .first_stencil = place(first_stencil_),
            .stencils = place(stencils_),
            .grid_monomials = place(grid_monomials_)};
  }
  Tables tables() const {
    return PlaceTables([](const auto& table) { return table.data(); });
  }

 private:
  explicit TaskList(Problem problem) : problem_(std::move(problem)) {}

  void TabulateBases();
  void AddPrimitive(const Basis& basis, int set_index, int pgf);
  absl::Status SurveyTasks();
  absl::Status FillBlocks();
  absl::Status AddToBlock(const Task& task);
  void AddStencil(const Lattice& lattice, int radius_in_steps);
  absl::Status LayOutBlocks();
  void AddGridMonomials(const Lattice& lattice);

  Problem problem_;
  std::vector<GroupCount> groups_;
  int max_degree_ = 0;  // Of a product, without derivatives.
  int64_t matrix_length_ = 0;
  Stretch core_;
  bool has_gaps_ = false;

  // Described in Tables.
  Stretch core_offsets_;
  std::vector<Lattice> lattices_;
  std::vector<int32_t> first_set_;
  std::vector<int32_t> first_primitive_;
  std::vector<Primitive> primitives_;
  std::vector<Weight> weights_;
  std::vector<Block> blocks_;
  std::vector<int32_t> first_atom_block_;
  std::vector<int32_t> atom_blocks_;
  std::vector<int32_t> first_stencil_;
  std::vector<int16_t> stencils_;
  std::vector<double> grid_monomials_;
};

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_TASK_LIST_H_
