// The self-test's cases of grid work.

#include "kernels/backend/self_test.h"

#include <cmath>
#include <vector>

#include "base/random_values.h"
#include "base/status.h"
#include "kernels/grid/engine.h"
#include "kernels/grid/random_problem.h"

namespace rankmux::grid {
namespace {

using enum SelfTest;

struct CollocateAndIntegrate {
  SelfTestCase::Outputs operator()(Worker& worker) const {
    using Values = std::vector<double>;
    auto& engine = worker.engine<Engine>();
    ASSIGN_OR_RETURN(const auto list, TaskList::Create(RandomProblem(recipe)));
    ASSIGN_OR_RETURN(const auto plan, engine.Prepare(*list));
    const Values pab = RandomValues(1, list->matrix_length());
    const Values potential = RandomValues(2, list->grid_points());
    Values density(potential.size(), NAN), hab(pab.size(), NAN);
    Values forces(3L * list->num_atoms()), virial(9);

    CollocateCall collocate = {tau ? kFuncTau : kFuncDensity, pab};
    IntegrateCall integrate = {.compute_tau = tau, .hab = hab, .pab = pab};
    if (with_virial) integrate.forces = forces, integrate.virial = virial;
    for (const Lattice& level : list->lattices()) {
      collocate.grids.push_back(std::span(density).subspan(level.first_point, level.points()));
      integrate.grids.push_back(std::span(potential).subspan(level.first_point, level.points()));
    }
    const auto run = [&]<class Call>(const Call& call) {
      const Work<Call> work = {*list, *plan, call};
      return engine.Run(std::span(&work, 1));
    };
    RETURN_IF_ERROR(run(collocate));
    RETURN_IF_ERROR(run(integrate));
    return std::vector{density, hab, forces, virial};
  }

  Recipe recipe;
  bool tau = false;
  bool with_virial = false;
};

const SelfTestRegistration kRegistration(
    Engine::kKind,
    {{kShort, "grid work", CollocateAndIntegrate{{.max_l = 1}}},
     {kShort, "grid work with forces and virial", CollocateAndIntegrate{{.tasks = 8}, false, true}},
     {kShort, "grid work in a skewed cell",
      CollocateAndIntegrate{{.orthorhombic = false, .tasks = 8}, false, true}},
     {kFull, "grid work with many tasks", CollocateAndIntegrate{{.tasks = 1000}}},
     {kFull, "grid work with wide tasks",
      CollocateAndIntegrate{{.tasks = 6, .points = {40, 36, 44}, .max_radius = 7}}},
     {kFull, "grid work on distributed grids",
      CollocateAndIntegrate{{.distributed = true}, true, true}},
     {kFull, "grid work with h functions",
      CollocateAndIntegrate{{.max_l = 5, .tasks = 4}, true, true}},
     {kFull, "grid work with h functions in a skewed cell",
      CollocateAndIntegrate{{.orthorhombic = false, .max_l = 5, .tasks = 4}, true, true}}});

}  // namespace
}  // namespace rankmux::grid
