#include "kernels/grid/task_list.h"

#include <cmath>
#include <functional>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernels/grid/calls.h"
#include "kernels/grid/random_problem.h"

namespace rankmux::grid {
namespace {

using ::testing::HasSubstr;

void ExpectRefusal(const absl::Status& status, const std::string& message) {
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << message;
  EXPECT_THAT(status.message(), HasSubstr(message));
}

void ExpectRefused(const std::string& message, const std::function<void(Problem&)>& damage) {
  Problem problem = RandomProblem({});
  damage(problem);
  ExpectRefusal(TaskList::Create(problem).status(), message);
}

TEST(TaskList, RefusesIndicesOutOfRange) {
  const std::vector<std::pair<std::string, int32_t Task::*>> fields = {
      {"level", &Task::level}, {"iatom", &Task::iatom}, {"jatom", &Task::jatom},
      {"iset", &Task::iset},   {"jset", &Task::jset},   {"ipgf", &Task::ipgf},
      {"jpgf", &Task::jpgf},   {"block", &Task::block}, {"border_mask", &Task::border_mask}};
  for (const auto& [name, field] : fields) {
    for (const int value : {-1, 64, INT32_MAX, INT32_MIN}) {
      ExpectRefused("task 5: " + name + " is " + std::to_string(value) + ", outside 0..",
                    [&](Problem& p) { p.tasks[5].*field = value; });
    }
  }
  ExpectRefused("iatom is 3, outside 0..2", [](Problem& p) { p.tasks[0].iatom = 3; });
  ExpectRefused("atom 1: atom_kinds is 2", [](Problem& p) { p.atom_kinds[1] = 2; });
  ExpectRefused("atom_kinds has 2 atoms", [](Problem& p) { p.atom_kinds.pop_back(); });
}

TEST(TaskList, RefusesNumbersThatAreNotFiniteOrTooLarge) {
  for (const double bad : {-1.0, 1e300, double{INFINITY}, double{NAN}}) {
    ExpectRefused("task 3: radius is", [&](Problem& p) { p.tasks[3].radius = bad; });
    if (bad != 1e300) {
      ExpectRefused("kind 1: set 1: exponent zet[0]", [&](Problem& p) { p.kinds[1].zet[2] = bad; });
    }
    if (bad < 0) continue;
    ExpectRefused("task 3: rab holds", [&](Problem& p) { p.tasks[3].rab[1] = bad; });
    ExpectRefused("atom 2: atom_positions", [&](Problem& p) { p.atom_positions[2][0] = bad; });
    ExpectRefused("level 1: dh row 0", [&](Problem& p) { p.levels[1].dh[0][0] = bad; });
    ExpectRefused("level 1: dh_inv", [&](Problem& p) { p.levels[1].dh_inv[0][0] = bad; });
  }
  ExpectRefused("both primitives are zero", [](Problem& p) {
    for (Basis& basis : p.kinds) std::ranges::fill(basis.zet, 0.0);
  });
}

TEST(TaskList, NamesTheFirstBadTaskOfALongList) {
  for (const int bad : {0, 9999, 10000, 39999}) {
    Problem problem = RandomProblem({.tasks = 40000});
    problem.tasks[bad].radius = problem.tasks.back().radius = -1;
    EXPECT_THAT(TaskList::Create(problem).status().message(),
                testing::HasSubstr("task " + std::to_string(bad) + ": radius"));
  }
}

TEST(TaskList, RefusesBadLevels) {
  ExpectRefused("dh is singular", [](Problem& p) { p.levels[0].dh[2] = {}; });
  ExpectRefused("dh is singular", [](Problem& p) {
    p.orthorhombic = false;
    p.levels[0].dh[2] = p.levels[0].dh[1];
  });
  ExpectRefused("orthorhombic needs", [](Problem& p) { p.levels[0].dh[0][1] = 0.1; });
  ExpectRefused("npts_global is 0", [](Problem& p) { p.levels[0].npts_global[1] = 0; });
  ExpectRefused("border_width is -1", [](Problem& p) { p.levels[0].border_width[1] = -1; });
  ExpectRefused("product of npts_local", [](Problem& p) { p.levels[0].npts_local.fill(60000); });
  ExpectRefused("number of levels is 0", [](Problem& p) { p.levels.clear(); });
}

TEST(TaskList, RefusesBadBases) {
  ExpectRefused("lmax is 8, outside 0..7", [](Problem& p) { p.kinds[0].sets[0].lmax = 8; });
  ExpectRefused("lmin is 3", [](Problem& p) { p.kinds[0].sets[0].lmin = 3; });
  ExpectRefused("maxco is 20", [](Problem& p) { p.kinds[0].sets[0].lmax = 3; });
  ExpectRefused("npgf is 3", [](Problem& p) { p.kinds[0].sets[0].npgf = 3; });
  ExpectRefused("nsgf is 9", [](Problem& p) { p.kinds[0].sets[1].nsgf = 9; });
  ExpectRefused("sphi has", [](Problem& p) { p.kinds[0].sphi.pop_back(); });
  ExpectRefused("zet has", [](Problem& p) { p.kinds[0].zet.pop_back(); });
}

TEST(TaskList, RefusesBlocksWithoutOneOwner) {
  ExpectRefused("is -8", [](Problem& p) { p.block_offsets[p.tasks[0].block] = -8; });
  ExpectRefused("inside block", [](Problem& p) { std::ranges::fill(p.block_offsets, 0); });
  ExpectRefused("belongs to", [](Problem& p) {
    for (Task& task : p.tasks) task.block = 0;
  });
}

TEST(TaskList, AStencilMustFitADistributedGrid) {
  Problem problem = RandomProblem({.tasks = 1, .points = {40, 40, 40}});
  Level& level = problem.levels[0];
  level.dh = {{{0.25, 0, 0}, {0, 0.25, 0}, {0, 0, 0.25}}};
  level.dh_inv = {{{4, 0, 0}, {0, 4, 0}, {0, 0, 4}}};
  problem.atom_positions.assign(3, {0.1, 0.1, 0.1});
  problem.tasks[0] = {.radius = 1};  // It covers the offsets -4..5.

  const auto create = [&](int shift, int points) {
    level.shift_local[2] = shift;
    level.npts_local[2] = points;
    return TaskList::Create(problem).status();
  };
  EXPECT_EQ(create(-4, 10), absl::OkStatus());
  ExpectRefusal(create(-4, 9),
                "radius 1 does not fit the distributed grid: it covers 0..9 along z");
  ExpectRefusal(create(-3, 10), "covers -1..8");
  problem.tasks[0].border_mask = 16;
  EXPECT_EQ(create(-3, 9), absl::OkStatus());
}

TEST(TaskList, TheCoreOfALargeMatrixIsWhereTheTasksAreDensest) {
  Problem problem = RandomProblem({.tasks = 200});
  EXPECT_EQ(TaskList::Create(problem).value()->core().end, 0);

  // Blocks 2, 4 and 5 have half of the tasks, and lie close together.
  constexpr int64_t kNear = 100, kFar = 1'000'000;
  for (int64_t& offset : problem.block_offsets) offset *= kFar;
  const int64_t first = problem.block_offsets[2];
  problem.block_offsets[4] = first + kNear;
  problem.block_offsets[5] = first + 2 * kNear;
  const Stretch core = TaskList::Create(problem).value()->core();
  EXPECT_GE(core.begin, first);
  EXPECT_GT(core.end, core.begin);
  EXPECT_LE(core.end, first + 3 * kNear);
}

TEST(Calls, RefuseShortBuffersAndUnknownFuncs) {
  const auto list = *TaskList::Create(RandomProblem({}));
  std::vector<double> memory(list->grid_points());
  const std::span<double> all = memory;
  const std::span<double> short_matrix = all.first(list->matrix_length() - 1);
  const std::span<double> short_grid = all.first(list->lattices()[1].points() - 1);

  EXPECT_EQ(Check(*list, CollocateCall{100, all, {all, all, all}}), absl::OkStatus());
  ExpectRefusal(Check(*list, CollocateCall{304, all, {all, all, all}}), "func is 304");
  ExpectRefusal(Check(*list, CollocateCall{100, short_matrix, {all, all, all}}), "pab holds");
  ExpectRefusal(Check(*list, CollocateCall{100, all, {all, short_grid, all}}), "grids[1] holds");
  ExpectRefusal(Check(*list, CollocateCall{100, all, {all, all}}), "grids has 2 levels");

  const auto integrate = [&](std::span<double> hab, std::span<double> pab,
                             std::optional<std::span<double>> forces,
                             std::optional<std::span<double>> virial) {
    return Check(*list, IntegrateCall{false, {all, all, all}, hab, pab, forces, virial});
  };
  EXPECT_EQ(integrate(all, {}, {}, {}), absl::OkStatus());
  ExpectRefusal(integrate(short_matrix, {}, {}, {}), "hab holds");
  ExpectRefusal(integrate(all, {}, all, {}), "pab holds 0");
  ExpectRefusal(integrate(all, all, all.first(8), {}), "forces holds 8");
  ExpectRefusal(integrate(all, all, all, all.first(8)), "virial holds 8");
}

}  // namespace
}  // namespace rankmux::grid
