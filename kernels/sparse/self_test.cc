// The self-test's cases of sparse products.

#include "kernels/backend/self_test.h"

#include <vector>

#include "base/status.h"
#include "kernels/sparse/random_product.h"

namespace rankmux::sparse {
namespace {

using enum SelfTest;

// Some products with all options mixed. The outputs have a place for every block that C could have,
// so their lengths are the same even if a back end gets the pattern wrong.
struct Products {
  SelfTestCase::Outputs operator()(Worker& worker) const {
    const size_t blocks = static_cast<size_t>(shape.rows) * shape.columns,
                 side = std::ranges::max(shape.sizes);
    std::vector<std::vector<double>> outputs;
    for (int seed = 1; seed <= count; ++seed) {
      RandomProduct random(shape, seed);
      ASSIGN_OR_RETURN(Fetched c, MultiplyAndFetch(worker.engine<Engine>(),
                                                   random.MixOptions().Fill(2).product));
      std::vector<double>& pattern = outputs.emplace_back();
      for (const Share& share : c.shares) pattern.push_back(static_cast<double>(share.flops));
      for (const Block block : c.blocks)
        pattern.push_back(1 + block.row * shape.columns + block.column);
      pattern.resize(c.shares.size() + blocks);
      outputs.emplace_back(std::move(c.values)).resize(blocks * side * side);
    }
    return outputs;
  }

  RandomShape shape;
  int count;
};

const SelfTestRegistration kRegistration(
    Engine::kKind,
    {{kShort, "sparse products", Products{{6, 6, 6, {1, 5, 13}, 0.6, 3}, 4}},
     {kFull, "sparse products that go dense", Products{{24, 24, 24, {3, 4}, 1}, 4}}});

}  // namespace
}  // namespace rankmux::sparse
