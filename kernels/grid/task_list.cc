#include "kernels/grid/task_list.h"

#include <algorithm>
#include <functional>
#include <future>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>

#include "base/in_parallel.h"
#include "base/mutex.h"
#include "base/status.h"
#include "kernels/grid/validation.h"

namespace rankmux::grid {
namespace {

// A matrix whose blocks all start below this offset has no core. Cutting it would gain a lone rank
// little, and slow ranks that share the device.
constexpr int64_t kLeastCutOffset = 1 << 20;

// The core's fraction of the tasks. Sweeping them must take long enough for the rest of the matrix
// to cross the bus.
constexpr double kCoreFraction = 0.4;
constexpr int kCoreSamples = 1024;

// Returns the block offsets of the core; see Part. It looks at a sample of the tasks, so that it
// need not wait until they have been counted by block.
Stretch FindCore(const Problem& problem) {
  std::vector<int64_t> offsets;
  const size_t stride = problem.tasks.size() / kCoreSamples + 1;
  for (size_t i = 0; i < problem.tasks.size(); i += stride) {
    const int64_t offset = problem.block_offsets[problem.tasks[i].block];  // Not yet checked.
    offsets.push_back(std::clamp<int64_t>(offset, 0, kMaxBlockOffset));
  }
  std::ranges::sort(offsets);
  if (offsets.empty() || offsets.back() < kLeastCutOffset) return {};

  const auto count = static_cast<size_t>(kCoreFraction * static_cast<double>(offsets.size()));
  const size_t first = std::ranges::min(std::views::iota(size_t{0}, offsets.size() - count), {},
                                        [&](size_t i) { return offsets[i + count] - offsets[i]; });
  return {offsets[first], offsets[first + count] + 1};
}

// Counts the tasks of each group, and notes which stencils they use.
struct TaskCounts {
  explicit TaskCounts(size_t levels) : stencils(levels * Tables::kStencilsPerLevel) {}

  [[gnu::flatten]] void Count(const Tables& tables, std::span<const Task> tasks) {
    for (const Task& task : tasks) {
      if (TaskList::GroupCount& group = groups[tables.GroupIdOf(task)]; group.tasks++ == 0) {
        group.part = tables.PartOf(tables.blocks[task.block]);
        group.shape = tables.ShapeOf(task);
      }
      if (!tables.FollowsSphereRule(task)) stencils[tables.StencilIdOf(task)] = 1;
    }
  }

  void Add(const TaskCounts& other) {
    for (size_t i = 0; i < groups.size(); ++i) {
      const auto& [part, shape, tasks] = other.groups[i];
      if (tasks > 0) groups[i] = {part, shape, groups[i].tasks + tasks};
    }
    std::ranges::transform(stencils, other.stencils, stencils.begin(), std::bit_or());
  }

  std::vector<TaskList::GroupCount> groups = std::vector<TaskList::GroupCount>(kNumGroupIds);
  std::vector<int> stencils;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const TaskList>> TaskList::Create(Problem problem) {
  RETURN_IF_ERROR(Validate(problem));
  std::shared_ptr<TaskList> list(new TaskList(std::move(problem)));
  const bool orthorhombic = list->problem_.orthorhombic;

  int64_t first_point = 0;
  for (const Level& level : list->problem_.levels) {
    list->lattices_.push_back(MakeLattice(level, orthorhombic, first_point));
    first_point += level.points();
  }
  list->TabulateBases();
  RETURN_IF_ERROR(list->SurveyTasks());
  RETURN_IF_ERROR(list->LayOutBlocks());
  if (!orthorhombic) {
    for (const Lattice& lattice : list->lattices_) list->AddGridMonomials(lattice);
  }
  return list;
}

void TaskList::TabulateBases() {
  std::vector<int32_t> first_set_of_kind;
  for (const Basis& basis : problem_.kinds) {
    first_set_of_kind.push_back(static_cast<int32_t>(first_primitive_.size()));
    for (int set = 0; set < std::ssize(basis.sets); ++set) {
      first_primitive_.push_back(static_cast<int32_t>(primitives_.size()));
      for (int pgf = 0; pgf < basis.sets[set].npgf; ++pgf) AddPrimitive(basis, set, pgf);
    }
  }
  for (const int kind : problem_.atom_kinds) first_set_.push_back(first_set_of_kind[kind]);
}

void TaskList::AddPrimitive(const Basis& basis, int set_index, int pgf) {
  const Set& set = basis.sets[set_index];
  const Momenta momenta = {set.lmin, set.lmax};
  const int first_column = pgf * NumCartesians(set.lmax) + momenta.first();
  const auto first_row = static_cast<int32_t>(weights_.size());
  weights_.resize(first_row + momenta.size() + set.nsgf);
  const auto add = [&](int row, double value, int index) {
    Weight link = {value, index};
    if (const Weight head = weights_[first_row + row]; head.value != 0) {
      link.next = static_cast<int32_t>(weights_.size());
      weights_.push_back(head);
    }
    weights_[first_row + row] = link;
  };
  for (int f = 0; f < set.nsgf; ++f) {
    for (int c = 0; c < momenta.size(); ++c) {
      const double value = basis.sphi[(set.first_sgf + f) * basis.maxco + first_column + c];
      if (value == 0) continue;
      add(c, value, set.first_sgf + f);
      add(momenta.size() + f, value, c);
    }
  }
  primitives_.push_back({.zet = basis.zet[set_index * basis.maxpgf + pgf],
                         .momenta = momenta,
                         .first_sgf = set.first_sgf,
                         .nsgf = set.nsgf,
                         .atom_nsgf = basis.nsgf,
                         .by_cartesian = first_row,
                         .by_function = first_row + momenta.size()});
}

absl::Status TaskList::SurveyTasks() {
  for (const int64_t offset : problem_.block_offsets) blocks_.push_back({offset});
  core_offsets_ = FindCore(problem_);
  const std::span tasks(problem_.tasks);
  std::future<absl::Status> blocks =
      std::async(ThreadsFor(tasks.size_bytes()) > 1 ? std::launch::async : std::launch::deferred,
                 [&] { return FillBlocks(); });

  TaskCounts counts(num_levels());
  Mutex mutex;  // Guards `counts`.
  InParallel(num_tasks(), tasks.size_bytes(), [&](int64_t begin, int64_t end) {
    TaskCounts part(num_levels());
    part.Count(tables(), tasks.subspan(begin, end - begin));
    const MutexLock lock(mutex);
    counts.Add(part);
  });

  std::ranges::copy_if(counts.groups, std::back_inserter(groups_),
                       [](const GroupCount& group) { return group.tasks > 0; });
  std::ranges::stable_sort(groups_, {}, [](const GroupCount& group) {
    return std::pair(group.part, group.shape.degree());
  });
  for (const GroupCount& group : groups_) max_degree_ = std::max(max_degree_, group.shape.degree());
  for (int i = 0; i < std::ssize(counts.stencils); ++i) {
    first_stencil_.push_back(static_cast<int32_t>(stencils_.size()));
    if (counts.stencils[i] != 0)
      AddStencil(lattices_[i / Tables::kStencilsPerLevel], i % Tables::kStencilsPerLevel);
  }
  return blocks.get();
}

[[gnu::flatten]] absl::Status TaskList::FillBlocks() {
  for (const Task& task : problem_.tasks) RETURN_IF_ERROR(AddToBlock(task));
  return absl::OkStatus();
}

absl::Status TaskList::AddToBlock(const Task& task) {
  Block& block = blocks_[task.block];
  const auto [low, high] = std::minmax(task.iatom, task.jatom);
  if (block.num_tasks++ == 0) {
    block.atoms = {low, high};
    block.nsgf = {problem_.kinds[problem_.atom_kinds[low]].nsgf,
                  problem_.kinds[problem_.atom_kinds[high]].nsgf};
    if (block.offset < 0 || block.offset > kMaxBlockOffset) {
      return Invalid("block_offsets[%d] is %d, outside 0..%d", task.block, block.offset,
                     kMaxBlockOffset);
    }
  } else if (block.atoms[0] != low || block.atoms[1] != high) {
    return Invalid("task %d: iatom and jatom are %d and %d, but block %d belongs to %d and %d",
                   &task - problem_.tasks.data(), task.iatom, task.jatom, task.block,
                   block.atoms[0], block.atoms[1]);
  }
  return absl::OkStatus();
}

void TaskList::AddStencil(const Lattice& lattice, int radius_in_steps) {
  const ptrdiff_t pitch = StencilPitch(radius_in_steps);
  const auto table = stencils_.insert(stencils_.end(), pitch * pitch, -1);
  const auto squared = [](double x) { return x * x; };
  const double radius2 = squared(radius_in_steps * lattice.finest_step);
  for (int z = 0; z <= lattice.Reach(radius2, 2); ++z) {
    const double in_plane = radius2 - squared(z * lattice.dh[2][2]);
    for (int y = 0; y <= lattice.Reach(in_plane, 1); ++y) {
      const double in_row = in_plane - squared(y * lattice.dh[1][1]);
      std::fill_n(table + y * pitch, lattice.Reach(in_row, 0) + 1, z);
    }
  }
}

absl::Status TaskList::LayOutBlocks() {
  std::vector<std::pair<int64_t, int32_t>> by_offset;
  first_atom_block_.resize(num_atoms() + 1);
  int32_t first_task = 0;
  for (int i = 0; i < std::ssize(blocks_); ++i) {
    Block& block = blocks_[i];
    block.first_task = std::exchange(first_task, first_task + block.num_tasks);
    if (block.size() == 0) continue;
    by_offset.emplace_back(block.offset, i);
    for (const int atom : block.atoms) ++first_atom_block_[atom + 1];
  }

  // Each element of hab has one owner, so blocks must not overlap.
  std::ranges::sort(by_offset);
  const Tables tables = this->tables();
  int previous = 0;
  for (const auto& [offset, i] : by_offset) {
    if (offset < matrix_length_) {
      return Invalid("block_offsets[%d] is %d, inside block %d, which ends at %d", i, offset,
                     previous, matrix_length_);
    }
    has_gaps_ |= offset > matrix_length_;
    matrix_length_ = offset + blocks_[i].size();
    if (tables.PartOf(blocks_[i]) == kCore)
      core_ = {core_.end > 0 ? core_.begin : offset, matrix_length_};
    previous = i;
  }

  std::partial_sum(first_atom_block_.begin(), first_atom_block_.end(), first_atom_block_.begin());
  atom_blocks_.resize(first_atom_block_.back());
  std::vector<int32_t> next = first_atom_block_;
  for (const auto& [offset, i] : by_offset) {
    for (const int place : {0, 1}) atom_blocks_[next[blocks_[i].atoms[place]]++] = 2 * i + place;
  }
  return absl::OkStatus();
}

// Appends a level's grid_monomials. Each monomial is expanded as one of the next lower degree times
// a Cartesian coordinate, r[d] = sum of u[k] dh[k][d].
void TaskList::AddGridMonomials(const Lattice& lattice) {
  const int max_degree = max_degree_ + kMaxExtraDegree;
  const auto level =
      grid_monomials_.insert(grid_monomials_.end(), FirstMonomial(max_degree + 1), 0.0);
  const auto row_of = [&](const Int3& powers) {
    const int l = DegreeOf(powers);
    return level + (FirstMonomial(l) + PlanarIndex(powers[1], powers[2]) * NumPlanar(l));
  };
  *level = 1;
  for (int c = 1; c < NumCartesians(max_degree); ++c) {
    const Int3 powers = PowersOf(c);
    const int d = static_cast<int>(std::ranges::max_element(powers) - powers.begin());
    const auto row = row_of(powers);
    const auto below = row_of(Raised(powers, d, -1));
    for (int j = 0; j < DegreeOf(powers); ++j) {
      for (int k = 0; j + k < DegreeOf(powers); ++k) {
        const double coefficient = below[PlanarIndex(j, k)];
        row[PlanarIndex(j, k)] += coefficient * lattice.dh[0][d];
        row[PlanarIndex(j + 1, k)] += coefficient * lattice.dh[1][d];
        row[PlanarIndex(j, k + 1)] += coefficient * lattice.dh[2][d];
      }
    }
  }
}

}  // namespace rankmux::grid
