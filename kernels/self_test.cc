#include "kernels/self_test.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "kernels/grid/random_problem.h"
#include "kernels/status.h"
#include "kernels/triples/random_operands.h"

namespace rankmux {
namespace {

using grid::RandomValues;
using Values = std::vector<double>;

// Of the largest value in an array.
constexpr double kTolerance = 1e-12;

// The arrays that a worker computes.
using Results = absl::StatusOr<std::vector<Values>>;

Results GridWork(Worker& worker, const grid::Recipe& recipe, bool tau, bool with_virial) {
  ASSIGN_OR_RETURN(const auto list, grid::TaskList::Create(grid::RandomProblem(recipe)));
  ASSIGN_OR_RETURN(const auto plan, worker.grid->Prepare(*list));
  const Values pab = RandomValues(1, list->matrix_length());
  const Values potential = RandomValues(2, list->grid_points());
  Values density(potential.size(), NAN), hab(pab.size(), NAN);
  Values forces(3L * list->num_atoms()), virial(9);

  grid::CollocateCall collocate = {tau ? grid::kFuncTau : grid::kFuncDensity, pab};
  grid::IntegrateCall integrate = {.compute_tau = tau, .hab = hab, .pab = pab};
  if (with_virial) integrate.forces = forces, integrate.virial = virial;
  for (const grid::Lattice& level : list->lattices()) {
    collocate.grids.push_back(std::span(density).subspan(level.first_point, level.points()));
    integrate.grids.push_back(std::span(potential).subspan(level.first_point, level.points()));
  }
  const auto run = [&]<class Call>(const Call& call) {
    const grid::Work<Call> work = {*list, *plan, call};
    return worker.grid->Run(std::span(&work, 1));
  };
  RETURN_IF_ERROR(run(collocate));
  RETURN_IF_ERROR(run(integrate));
  return std::vector{density, hab, forces, virial};
}

// A C block for each pair of sides, with so many tasks.
Results Products(Worker& worker, const std::vector<int>& sides, int terms) {
  constexpr int kLongestK = 19;
  std::vector<multiply::Task> tasks;
  int64_t c_length = 0;
  for (const int m : sides) {
    for (const int n : sides) {
      for (int t = 0; t < terms; ++t)
        tasks.push_back(
            {.m = m, .n = n, .k = 1 + (m + t) % kLongestK, .a = t, .b = t, .c = c_length});
      c_length += int64_t{m} * n;
    }
  }
  multiply::Engine& engine = *worker.multiply;
  const int64_t pack_length = terms + kLongestK * std::ranges::max(sides);
  std::vector<std::unique_ptr<multiply::Array>> arrays;
  for (const int64_t length : {pack_length, pack_length, c_length}) {
    RETURN_IF_ERROR(engine.Grow(*arrays.emplace_back(engine.NewArray()), length));
    RETURN_IF_ERROR(engine.Write(*arrays.back(), 0, RandomValues(arrays.size(), length)));
  }
  const multiply::Batch batch = {tasks, -0.5, arrays[0].get(), arrays[1].get(), arrays[2].get()};
  ASSIGN_OR_RETURN(const auto verdicts, engine.Run({&batch, 1}, {}));
  RETURN_IF_ERROR(verdicts[0]);
  Values c(c_length);
  RETURN_IF_ERROR(engine.Read(*batch.c, 0, c));
  return std::vector<Values>{c};
}

Results Triples(Worker& worker, const triples::Problem& problem) {
  ASSIGN_OR_RETURN(const auto calculator,
                   worker.triples->Load(triples::RandomOperands(problem), UINT64_MAX));
  triples::Sweep sweep(static_cast<int>(problem.nv), 0, triples::NumTuples(problem.nv),
                       calculator->box_shape(), [] { return false; });
  RETURN_IF_ERROR(calculator->Advance(sweep));
  const auto [t, ct] = sweep.energies();
  return std::vector<Values>{{static_cast<double>(t), static_cast<double>(ct)}};
}

struct Case {
  const char* name;
  std::function<Results(Worker&)> compute;
};

Case GridCase(const char* name, const grid::Recipe& recipe, bool tau, bool with_virial) {
  return {name, [=](Worker& worker) { return GridWork(worker, recipe, tau, with_virial); }};
}

std::vector<Case> CasesOf(SelfTest test) {
  std::vector<Case> cases = {
      GridCase("grid work", {.max_l = 1}, false, false),
      GridCase("grid work with forces and virial", {.tasks = 8}, false, true),
      GridCase("grid work in a skewed cell", {.orthorhombic = false, .tasks = 8}, false, true),
      {"block products", [](Worker& worker) { return Products(worker, {5, 23, 70}, 3); }},
      {"(T)", [](Worker& worker) { return Triples(worker, {4, 5}); }}};
  if (test == SelfTest::kShort) return cases;
  cases.insert(
      cases.end(),
      {GridCase("grid work with many tasks", {.tasks = 1000}, false, false),
       GridCase("grid work with wide tasks", {.tasks = 6, .points = {40, 36, 44}, .max_radius = 7},
                false, false),
       GridCase("grid work on distributed grids", {.distributed = true}, true, true),
       GridCase("grid work with h functions", {.max_l = 5, .tasks = 4}, true, true),
       GridCase("grid work with h functions in a skewed cell",
                {.orthorhombic = false, .max_l = 5, .tasks = 4}, true, true),
       {"block products of many shapes",
        [](Worker& worker) { return Products(worker, {1, 13, 32, 47, 64, 97, 128, 190}, 4); }},
       {"block products with long sums",
        [](Worker& worker) { return Products(worker, {9, 80}, 900); }},
       {"(T) with whole tiles", [](Worker& worker) { return Triples(worker, {13, 12}); }},
       {"complex (T) and (cT)",
        [](Worker& worker) { return Triples(worker, {7, 9, true, true}); }}});
  return cases;
}

absl::Status Check(const Case& test, Worker& tested, Worker& reference) {
  ASSIGN_OR_RETURN(const std::vector<Values> actual, test.compute(tested));
  ASSIGN_OR_RETURN(const std::vector<Values> expected, test.compute(reference));
  for (size_t a = 0; a < expected.size(); ++a) {
    double scale = 1;
    for (const double value : expected[a]) scale = std::max(scale, std::abs(value));
    for (size_t i = 0; i < expected[a].size(); ++i) {
      if (std::abs(actual[a][i] - expected[a][i]) <= kTolerance * scale) continue;
      return absl::InternalError(absl::StrFormat("element %d of output %d is %.17g, not %.17g", i,
                                                 a, actual[a][i], expected[a][i]));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Run(SelfTest test, Backend& tested, Backend& reference,
                 const std::function<void(std::string_view)>& passed) {
  Worker ours = tested.NewWorker(), theirs = reference.NewWorker();
  for (const Case& each : CasesOf(test)) {
    if (const absl::Status status = Check(each, ours, theirs); !status.ok()) {
      return absl::InternalError(absl::StrFormat(
          "%s fails its self-test of %s: %s", tested.device_name(), each.name, status.message()));
    }
    passed(each.name);
  }
  return absl::OkStatus();
}

}  // namespace rankmux
