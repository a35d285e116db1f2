// The self-test's cases of functionals. They need the FFT's library, and so are not in the short
// test.

#include "kernels/backend/self_test.h"

#include "kernels/xc/random_call.h"

namespace rankmux::xc {
namespace {

struct Functionals {
  SelfTestCase::Outputs operator()(Worker& worker) const {
    pw::RandomFields random(worker, 1);
    const Call call =
        RandomCall(random, {10, 9, 8}, spins,
                   {"pade", "pbe_x", "pbe_c", "becke88", "lyp", "r2scan_x", "r2scan_c"});
    return OutputsOf(call, worker);
  }

  int spins;
};

const SelfTestRegistration kRegistration(Engine::kKind,
                                         {{SelfTest::kFull, "functionals", Functionals{1}},
                                          {SelfTest::kFull, "functionals with spin",
                                           Functionals{2}}});

}  // namespace
}  // namespace rankmux::xc
