// The self-test's cases of dense matrices, which between them use each routine of the libraries. So
// they are not in the short test.

#include "kernels/backend/self_test.h"

#include "base/status.h"
#include "kernels/dense/random_call.h"

namespace rankmux::dense {
namespace {

struct RealAndComplex {
  SelfTestCase::Outputs operator()(Worker& worker) const {
    ASSIGN_OR_RETURN(auto outputs, RandomCall(routine, false, 40, 1).Run(worker.engine<Engine>()));
    ASSIGN_OR_RETURN(auto more, RandomCall(routine, true, 40, 2).Run(worker.engine<Engine>()));
    outputs.insert(outputs.end(), more.begin(), more.end());
    return outputs;
  }

  Routine routine;
};

const SelfTestRegistration kRegistration(
    Engine::kKind, {{SelfTest::kFull, "dense products", RealAndComplex{Routine::kMultiply}},
                    {SelfTest::kFull, "triangular solves", RealAndComplex{Routine::kSolve}},
                    {SelfTest::kFull, "factorisations", RealAndComplex{Routine::kFactorise}},
                    {SelfTest::kFull, "eigenproblems", RealAndComplex{Routine::kDiagonalise}}});

}  // namespace
}  // namespace rankmux::dense
