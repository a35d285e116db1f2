// Real CP2K on all inputs of the full data, for `./dev test-cp2k`. It takes many minutes, and needs
// CP2K 2026.2: release 2024.2 aborts on nmr.

#include <vector>

#include "tests/cp2k/cp2k_fixture.h"

namespace rankmux::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

TEST_F(Cp2kTest, EveryGridInput) {
  REQUIRE_FULL_DATA(data);
  inputs_ = data / "grid";
  for (const fs::path input : FilesIn(inputs_, ".inp")) {
    const auto has_rank = [&](int rank) {
      return fs::exists(inputs_ /
                        (input.stem().string() + ".r" + std::to_string(rank) + ".safetensors"));
    };
    int recorded = 0;  // Inputs that split their grids by hand fit only so many ranks.
    while (has_rank(recorded)) ++recorded;
    for (const int ranks : recorded > 0 ? std::vector{recorded} : std::vector{1, 2, 4}) {
      ExpectServedRightly({input.stem(), ranks, ranks == 1 ? 2 : 1, ranks == 2});
    }
  }
}

// The energies are those of CP2K 2026.2 alone, on one rank.
TEST_F(Cp2kTest, TheLargerDbmInputs) {
  REQUIRE_FULL_DATA(data);
  inputs_ = data / "multiply";
  EXPECT_THAT(NumbersOn(ServeProducts({"rihfx_h2o6"}, {}), kEnergyLines),
              ElementsAre(DoubleNear(-99.810359250304, 1e-9)));
  EXPECT_THAT(NumbersOn(ServeProducts({"rpa_h2o4"}, {}), kEnergyLines),
              ElementsAre(DoubleNear(-70.471780966109, 1e-9)));
}

}  // namespace
}  // namespace rankmux::testing
