// One suite for the grid engines of all back ends. The emulated ones run the GPU's source.

#include "kernels/grid/engine.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "base/random_values.h"
#include "gtest/gtest.h"
#include "kernels/backend/reference_backend.h"
#include "kernels/grid/random_problem.h"
#include "tests/support/backend_fixture.h"

namespace rankmux::grid {
namespace {

using Array = std::vector<double>;
using Arrays = std::vector<Array>;

constexpr double kSentinel = 777;

std::vector<int> AllFuncs() {
  std::vector<int> funcs;
  for (int func = 0; func < 1100; ++func) {
    if (OperatorOf(func)) funcs.push_back(func);
  }
  return funcs;
}

double Dot(const Array& a, const Array& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void ExpectClose(const Arrays& actual, const Arrays& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  double largest_of_all = 0;
  for (size_t a = 0; a < actual.size(); ++a) {
    double largest = 0;
    for (const double value : expected[a]) largest = std::max(largest, std::abs(value));
    for (size_t i = 0; i < expected[a].size(); ++i) {
      ASSERT_NEAR(actual[a][i], expected[a][i], 1e-12 * std::max(1.0, largest))
          << "array " << a << ", element " << i;
    }
    largest_of_all = std::max(largest_of_all, largest);
  }
  EXPECT_GT(largest_of_all, 1e-4) << "the case tests nothing";
}

// Output arrays, full of sentinels and with one more behind each.
class Outputs {
 public:
  std::span<double> Add(int64_t size) {
    return std::span(arrays_.emplace_back(size + 1, kSentinel)).first(size);
  }

  Arrays Take() {
    for (Array& array : arrays_) {
      EXPECT_EQ(array.back(), kSentinel) << "a write past the end";
      array.pop_back();
    }
    return std::move(arrays_);
  }

 private:
  Arrays arrays_;
};

// A problem on one engine, with random inputs that depend on the problem alone.
struct Case {
  Case(Engine& engine, const Problem& problem)
      : engine(engine),
        list(TaskList::Create(problem).value()),
        plan(engine.Prepare(*list).value()),
        pab(RandomValues(1, list->matrix_length())) {
    for (const Level& level : problem.levels) potential.push_back(RandomValues(2, level.points()));
  }

  CollocateCall CollocateInto(Outputs& outputs, int func) const {
    CollocateCall call = {func, pab};
    for (const Array& grid : potential) call.grids.push_back(outputs.Add(std::ssize(grid)));
    return call;
  }

  // The outputs are hab, then as many of forces and virial as gradient_degree says.
  IntegrateCall IntegrateInto(Outputs& outputs, bool tau, int gradient_degree) const {
    IntegrateCall call = {tau, {potential.begin(), potential.end()}, outputs.Add(std::ssize(pab))};
    if (gradient_degree > 0) {
      call.pab = pab;
      call.forces = outputs.Add(3L * list->num_atoms());
    }
    if (gradient_degree > 1) call.virial = outputs.Add(9);
    return call;
  }

  template <class Call>
  Arrays Run(Outputs& outputs, const Call& call) const {
    const Work<Call> work = {*list, *plan, call};
    EXPECT_EQ(engine.Run(std::span(&work, 1)), absl::OkStatus());
    return outputs.Take();
  }
  Arrays Collocate(int func) const {
    Outputs outputs;
    return Run(outputs, CollocateInto(outputs, func));
  }
  Arrays Integrate(bool tau, int gradient_degree) const {
    Outputs outputs;
    return Run(outputs, IntegrateInto(outputs, tau, gradient_degree));
  }

  double Energy(bool tau) const {
    const Arrays density = Collocate(tau ? kFuncTau : kFuncDensity);
    return std::transform_reduce(density.begin(), density.end(), potential.begin(), 0.0,
                                 std::plus(), Dot);
  }

  Engine& engine;
  std::shared_ptr<const TaskList> list;
  std::shared_ptr<const Plan> plan;
  Array pab;
  Arrays potential;
};

class EngineTest : public BackendTest<std::tuple<std::string, bool>> {
 protected:
  void SetUp() override {
    Open(std::get<0>(GetParam()));
    if (!IsSkipped()) engine_ = &worker_.engine<Engine>();
  }

  static Problem Make(Recipe recipe) {
    recipe.orthorhombic = std::get<1>(GetParam());
    return RandomProblem(recipe);
  }

  void ExpectLikeReference(const Problem& problem, const std::vector<int>& funcs,
                           const std::vector<std::pair<bool, int>>& integrals) {
    const Case tested(*engine_, problem), reference(reference_.engine<Engine>(), problem);
    for (const int func : funcs) {
      SCOPED_TRACE(testing::Message() << "func " << func);
      ExpectClose(tested.Collocate(func), reference.Collocate(func));
    }
    for (const auto& [tau, gradient] : integrals) {
      SCOPED_TRACE(testing::Message() << "tau " << tau << ", gradient degree " << gradient);
      ExpectClose(tested.Integrate(tau, gradient), reference.Integrate(tau, gradient));
    }
  }

  Engine* engine_ = nullptr;
  const Worker reference_ = ReferenceBackend().NewWorker();
};

TEST_P(EngineTest, AllFuncsAndIntegrals) {
  ASSERT_EQ(AllFuncs().size(), 35);
  ExpectLikeReference(Make({.tasks = 12, .points = {12, 7, 17}}), AllFuncs(),
                      {{false, 0}, {false, 1}, {false, 2}, {true, 0}, {true, 1}, {true, 2}});
}

TEST_P(EngineTest, EveryAngularMomentum) {
  for (int l = 0; l <= kMaxL; ++l) {
    SCOPED_TRACE(testing::Message() << "l = " << l);
    ExpectLikeReference(Make({.seed = 10u + l, .max_l = l, .tasks = 6, .points = {12, 7, 17}}),
                        {100, 200, 423, 702, 803, 1001}, {{false, 0}, {false, 1}, {true, 2}});
  }
}

TEST_P(EngineTest, BorderMasksOnDistributedGrids) {
  for (uint32_t seed = 1; seed <= 3; ++seed) {
    ExpectLikeReference(Make({.seed = seed, .max_radius = 2.5, .distributed = true}), {100},
                        {{false, 2}});
  }
}

TEST_P(EngineTest, SpheresThatWrapManyTimes) {
  ExpectLikeReference(Make({.tasks = 6, .points = {3, 2, 5}, .max_radius = 3}), {100},
                      {{false, 2}});
}

TEST_P(EngineTest, ManyTasksOnOneTile) {
  ExpectLikeReference(Make({.max_l = 1, .tasks = 600, .points = {8, 8, 8}, .max_radius = 0.8}),
                      {100}, {{false, 2}});
}

TEST_P(EngineTest, AWideTaskOnALargeGrid) {
  Problem problem = Make({.max_l = 1, .tasks = 1, .points = {66, 50, 80}, .max_radius = 11});
  problem.tasks[0].level = 0;
  for (Basis& basis : problem.kinds) std::ranges::fill(basis.zet, 0.04);
  ExpectLikeReference(problem, {100}, {{false, 0}});
}

TEST_P(EngineTest, SteepAndFlatExponents) {
  Problem problem = Make({.tasks = 60, .max_radius = 2.5});
  problem.kinds[0].zet = {1e5, 300, 40, 1e-9};
  problem.kinds[1].zet = {2000, 0, 10, 1};
  for (Task& task : problem.tasks) {
    task.rab = {0.01, -0.02, 0.005};
    if (task.iatom == 1 && task.jatom == 1) task.ipgf = 0;  // Both exponents must not be zero.
  }
  ExpectLikeReference(problem, {100}, {{false, 0}});
}

TEST_P(EngineTest, AMatrixThatIsCutInTwo) {
  for (const Int3& points : {Int3{12, 7, 17}, Int3{66, 50, 80}}) {
    Problem problem = Make({.max_l = 3, .points = points});
    for (int64_t& offset : problem.block_offsets) offset *= 8000;
    for (size_t i = 0; i < problem.tasks.size(); i += 3) problem.tasks[i].border_mask = 5;
    const auto list = TaskList::Create(problem).value();
    ASSERT_GT(list->core().end, list->core().begin);
    ASSERT_LT(list->core().end - list->core().begin, list->matrix_length());
    ASSERT_EQ(list->groups().back().part, kRest);
    ExpectLikeReference(problem, {100}, {{false, 2}});
  }
}

TEST_P(EngineTest, ACoreAtEitherEndOrInTheMiddleOrAlone) {
  Problem problem = Make({});
  for (int64_t& offset : problem.block_offsets) offset = 40 * offset + (1 << 20);
  for (const auto& [atom, every] : {std::pair(0, 2), {1, 2}, {2, 2}, {1, 1}}) {
    Problem crowded = problem;
    const int block = 4 * atom;
    for (size_t i = 0; i < crowded.tasks.size(); i += every) {
      Task& task = crowded.tasks[i];
      task.iatom = task.jatom = atom;
      task.block = block;
    }
    ASSERT_EQ(TaskList::Create(crowded).value()->core().begin, crowded.block_offsets[block]);
    ExpectLikeReference(crowded, {100}, {{false, 1}});
  }
}

TEST_P(EngineTest, DroppedTasksGiveZeros) {
  const Case tested(*engine_, Make({.max_radius = 0.1}));
  for (const Arrays& outputs : {tested.Collocate(100), tested.Integrate(false, 2)}) {
    for (const Array& output : outputs) EXPECT_EQ(output, Array(output.size(), 0.0));
  }
}

TEST_P(EngineTest, IntegrateIsTheAdjointOfCollocate) {
  const Case tested(*engine_, Make({.max_l = 3, .max_radius = 2.5}));
  for (const bool tau : {false, true}) {
    const Array hab = tested.Integrate(tau, 0)[0];
    double trace = 0;
    for (const Block& block : tested.list->blocks()) {
      const double weight = block.atoms[0] == block.atoms[1] ? 1 : 2;
      for (int64_t i = block.offset; i < block.offset + block.size(); ++i) {
        trace += weight * tested.pab[i] * hab[i];
      }
    }
    EXPECT_GT(std::abs(trace), 0.01);
    EXPECT_NEAR(tested.Energy(tau), trace, 1e-12 * std::max(1.0, std::abs(trace)));
  }
}

TEST_P(EngineTest, ForcesMatchFiniteDifferences) {
  Problem problem = Make({.tasks = 6, .points = {12, 7, 17}});
  for (Task& task : problem.tasks) task.radius = 4.5;  // Where points that come or go add nothing.
  const auto energy = [&](bool tau, int atom, int axis, double step) {
    Problem moved = problem;
    moved.atom_positions[atom][axis] += step;
    for (Task& task : moved.tasks) {
      task.rab[axis] += (task.jatom == atom ? step : 0) - (task.iatom == atom ? step : 0);
    }
    return Case(*engine_, moved).Energy(tau);
  };
  for (const bool tau : {false, true}) {
    const Array forces = Case(*engine_, problem).Integrate(tau, 1)[1];
    for (int atom = 0; atom < 3; ++atom) {
      const int axis = (atom + (tau ? 1 : 0)) % 3;
      const double force = forces[3 * atom + axis];
      EXPECT_GT(std::abs(force), 1e-3);
      EXPECT_NEAR((energy(tau, atom, axis, 1e-5) - energy(tau, atom, axis, -1e-5)) / 2e-5, force,
                  1e-6 * std::max(1.0, std::abs(force)));
    }
  }
}

TEST_P(EngineTest, ABatchChangesNoBit) {
  const std::array cases = {Case(*engine_, Make({.seed = 1, .max_l = 1})),
                            Case(*engine_, Make({.seed = 2, .max_l = 5, .tasks = 5})),
                            Case(*engine_, Make({.seed = 3, .distributed = true}))};
  const std::array funcs = {100, 200, 412};
  std::array<Outputs, 3> grids, integrals;
  std::array<CollocateCall, 3> collocate;
  std::array<IntegrateCall, 3> integrate;
  std::vector<Work<CollocateCall>> collocates;
  std::vector<Work<IntegrateCall>> integrates;
  for (int i = 0; i < 3; ++i) {
    collocate[i] = cases[i].CollocateInto(grids[i], funcs[i]);
    integrate[i] = cases[i].IntegrateInto(integrals[i], i == 1, i);
    collocates.push_back({*cases[i].list, *cases[i].plan, collocate[i]});
    integrates.push_back({*cases[i].list, *cases[i].plan, integrate[i]});
  }
  ASSERT_EQ(engine_->Run(collocates), absl::OkStatus());
  ASSERT_EQ(engine_->Run(integrates), absl::OkStatus());
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(grids[i].Take(), cases[i].Collocate(funcs[i]));
    EXPECT_EQ(integrals[i].Take(), cases[i].Integrate(i == 1, i));
  }
}

TEST_P(EngineTest, DeviceMemoryIsReturned) {
  const uint64_t idle_bytes = backend_->device_bytes();  // Of the worker's other engines.
  Case(*engine_, Make({})).Integrate(false, 2);
  EXPECT_EQ(backend_->device_bytes(), idle_bytes);
}

TEST_P(EngineTest, SweepsGiveAHeartbeat) {
  const Case tested(*engine_, Make({}));
  worker_.heartbeat->Poll();
  tested.Collocate(kFuncDensity);
  EXPECT_TRUE(worker_.heartbeat->Poll());
  EXPECT_FALSE(worker_.heartbeat->Poll());
  tested.Integrate(false, 0);
  EXPECT_TRUE(worker_.heartbeat->Poll());
}

INSTANTIATE_TEST_SUITE_P(, EngineTest,
                         testing::Combine(testing::ValuesIn(kTestedBackends), testing::Bool()),
                         [](const auto& info) {
                           return std::get<0>(info.param) +
                                  (std::get<1>(info.param) ? "_orthorhombic" : "_triclinic");
                         });

}  // namespace
}  // namespace rankmux::grid
