// The self-test's cases of triples.

#include "kernels/backend/self_test.h"

#include <vector>

#include "base/status.h"
#include "kernels/triples/engine.h"
#include "kernels/triples/random_tensors.h"

namespace rankmux::triples {
namespace {

using enum SelfTest;

struct AllTuples {
  SelfTestCase::Outputs operator()(Worker& worker) const {
    ASSIGN_OR_RETURN(const auto calculator,
                     worker.engine<Engine>().Load(RandomTensors(problem), UINT64_MAX));
    const Layout layout = problem.layout();
    Sweep sweep(layout, {0, NumTuples(layout)}, calculator->box_shape(), [] { return false; });
    RETURN_IF_ERROR(calculator->Advance(sweep));
    const auto [t, ct] = sweep.energies();
    return std::vector<std::vector<double>>{{static_cast<double>(t), static_cast<double>(ct)}};
  }

  Problem problem;
};

const SelfTestRegistration kRegistration(
    Engine::kKind, {{kShort, "(T)", AllTuples{{3, 14}}},
                    {kFull, "(T) with whole tiles", AllTuples{{13, 12}}},
                    {kFull, "complex (T) and (cT)", AllTuples{{7, 9, true, true}}},
                    {kFull, "open-shell (T) from factors",
                     AllTuples{{.no = 5, .nv = 6, .beta = {{4, 7}}, .naux = 20}}}});

}  // namespace
}  // namespace rankmux::triples
