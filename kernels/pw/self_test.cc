// The self-test's case of transforms. It is not in the short test, which would then have to load
// the FFT's library at every start.

#include "kernels/backend/self_test.h"

#include "base/status.h"
#include "kernels/pw/engine.h"
#include "kernels/pw/random_fields.h"

namespace rankmux::pw {
namespace {

SelfTestCase::Outputs TransformEveryForm(Worker& worker) {
  constexpr Int3 kFine = {12, 9, 10}, kCoarse = {6, 5, 4};
  RandomFields random(worker, 1);
  const Transform transform = {
      {{random.Halos(kFine, 3)}, {random.Halos(kCoarse, 2)}, {random.Lists(kFine, 2), 1, -0.5}},
      {{random.Slabs(kFine, 3)}, {random.Lists(kFine, 3)}, {random.Halos(kCoarse, 2), 2, 3}},
      random.Reciprocal()};
  RETURN_IF_ERROR(worker.engine<Engine>().Run(transform));
  std::vector<std::vector<double>> outputs;
  outputs.reserve(transform.outputs.size());
  for (const Term& output : transform.outputs)
    outputs.push_back(RandomFields::ValuesOf(output.field));
  return outputs;
}

const SelfTestRegistration kRegistration(Engine::kKind,
                                         {{SelfTest::kFull, "plane waves", TransformEveryForm}});

}  // namespace
}  // namespace rankmux::pw
