#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/xc/functionals/evaluate.h"
#include "kernels/xc/functionals/mixture.h"
#include "kernels/xc/functionals/table.h"

namespace rankmux::xc {
namespace {

static_assert(std::is_trivially_copyable_v<Mixture>);

constexpr auto kNames =
    std::apply([](auto... rows) { return std::array{rows.name...}; }, formulas::kFunctionals);
constexpr double kCutoff = 1e-10;

Mixture Only(std::string_view name, double cutoff = kCutoff) {
  return {{{{FindFunctional(name).value(), 1}}}, 1, cutoff, cutoff, cutoff};
}

// The fields of Variables or of an Evaluation, in the order of their declarations.
template <typename Fields>
auto Flat(const Fields& fields) {
  return std::bit_cast<std::array<double, sizeof(Fields) / sizeof(double)>>(fields);
}

// The magnitudes that the energy and its slopes have at this density. Errors are measured against
// these too, since a slope can pass through zero.
template <int kSpins>
Evaluation<kSpins> Magnitudes(const Variables<kSpins>& at) {
  double rho = 0;
  for (const double of_spin : at.rho) rho += std::max(of_spin, 1e-30);
  Evaluation<kSpins> result{.energy = rho * std::cbrt(rho), .slope = {.norm = 1}};
  result.slope.rho.fill(std::cbrt(rho));
  result.slope.spin_norm.fill(1);
  result.slope.tau.fill(1 / std::cbrt(rho));
  return result;
}

template <int kSpins>
testing::AssertionResult Gives(const Mixture& mixture, const Variables<kSpins>& at,
                               const Evaluation<kSpins>& expected, double tolerance) {
  const auto ours = Flat(Evaluate(mixture, at)), theirs = Flat(expected),
             magnitudes = Flat(Magnitudes(at));
  for (size_t i = 0; i < ours.size(); ++i) {
    const double error = std::abs(ours[i] - theirs[i]) / (std::abs(theirs[i]) + magnitudes[i]);
    if (!(error <= tolerance)) {
      return testing::AssertionFailure()
             << kNames[mixture.terms[0].functional] << " at " << testing::PrintToString(Flat(at))
             << ": field " << i << " is " << ours[i] << ", not " << theirs[i] << ", an error of "
             << error;
    }
  }
  return testing::AssertionSuccess();
}

class RandomPoints {
 public:
  // A point at which no floor applies, with densities from about 10^low to 10^high.
  template <int kSpins>
  Variables<kSpins> Ordinary(double low = -5, double high = 1) {
    Variables<kSpins> at{};
    const double density = PowerOfTen(low, high);
    for (int spin = 0; spin < kSpins; ++spin) {
      const double rho = at.rho[spin] = density * PowerOfTen(-1, 1);
      const double norm = at.spin_norm[spin] = std::pow(rho, 4.0 / 3) * PowerOfTen(-1, 1.5);
      at.tau[spin] = norm * norm / (8 * rho) + std::pow(rho, 5.0 / 3) * PowerOfTen(-1, 2);
    }
    SetNorm(at);
    return at;
  }

  // A point whose variables may be zero, negative, or out of proportion.
  template <int kSpins>
  Variables<kSpins> Irregular(double low, double high) {
    Variables<kSpins> at = Ordinary<kSpins>(low, high);
    for (int spin = 0; spin < kSpins; ++spin) {
      at.rho[spin] *= OneOf({1, 1, 1, 1, 0, -1});
      at.spin_norm[spin] *= OneOf({1, 1, 0, 1e3});
      at.tau[spin] *= OneOf({1, 1, 0, -1, 1e-3, 1e6});
    }
    SetNorm(at);
    return at;
  }

 private:
  void SetNorm(Variables<1>& at) { at.norm = std::exchange(at.spin_norm[0], 0); }
  void SetNorm(Variables<2>& at) {
    const auto [up, down] = at.spin_norm;
    at.norm = std::sqrt(up * up + down * down + 2 * up * down * Uniform(-0.9, 0.9));
  }

  double Uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  double PowerOfTen(double low, double high) { return std::pow(10, Uniform(low, high)); }
  double OneOf(std::initializer_list<double> values) {
    return values.begin()[random_() % values.size()];
  }

  std::mt19937_64 random_{1};
};

TEST(MixtureTest, FindsFunctionalsByName) {
  for (int32_t i = 0; i < kNumFunctionals; ++i) EXPECT_EQ(FindFunctional(kNames[i]), i);
  EXPECT_EQ(FindFunctional("pbe"), std::nullopt);
  EXPECT_EQ(FindFunctional(""), std::nullopt);
}

TEST(MixtureTest, NeedsTheVariablesThatHaveSlopes) {
  const auto at = RandomPoints().Ordinary<1>();
  for (const std::string_view name : kNames) {
    const Variables<1> slope = Evaluate(Only(name), at).slope;
    EXPECT_EQ(Only(name).needs_gradient(), slope.norm != 0) << name;
    EXPECT_EQ(Only(name).needs_tau(), slope.tau[0] != 0) << name;
  }
}

TEST(MixtureTest, AddsItsScaledTerms) {
  Mixture mixture = Only("pade");
  mixture.terms[1] = {*FindFunctional("pbe_x"), 0.75};
  mixture.terms[2] = {*FindFunctional("r2scan_c"), -2};
  EXPECT_FALSE(mixture.needs_gradient());
  mixture.num_terms = 3;
  EXPECT_TRUE(mixture.needs_gradient() && mixture.needs_tau());

  const auto at = RandomPoints().Ordinary<2>();
  auto sum = Flat(Evaluation<2>{});
  for (const Term& term : std::span(mixture.terms).first(3)) {
    const auto part = Flat(Evaluate(Only(kNames[term.functional]), at));
    for (size_t i = 0; i < sum.size(); ++i) sum[i] += term.scale * part[i];
  }
  EXPECT_TRUE(Gives(mixture, at, std::bit_cast<Evaluation<2>>(sum), 0));
}

template <int kSpins>
Evaluation<kSpins> ByFiniteDifferences(const Mixture& mixture, const Variables<kSpins>& at) {
  constexpr double kStep = 1e-5;
  auto slopes = Flat(Variables<kSpins>{});
  for (size_t i = 0; i < slopes.size(); ++i) {
    const double step = kStep * Flat(at)[i];
    if (step == 0) continue;
    const auto energy = [&](int steps) {
      auto moved = Flat(at);
      moved[i] += steps * step;
      return Evaluate(mixture, std::bit_cast<Variables<kSpins>>(moved)).energy;
    };
    slopes[i] = (8 * (energy(1) - energy(-1)) - (energy(2) - energy(-2))) / (12 * step);
  }
  return {Evaluate(mixture, at).energy, std::bit_cast<Variables<kSpins>>(slopes)};
}

TEST(FunctionalsTest, SlopesMatchFiniteDifferences) {
  RandomPoints points;
  for (const std::string_view name : kNames) {
    for (int i = 0; i < 200; ++i) {
      const auto one = points.Ordinary<1>(-4);
      const auto two = points.Ordinary<2>(-4);
      ASSERT_TRUE(Gives(Only(name), one, ByFiniteDifferences(Only(name), one), 1e-7));
      ASSERT_TRUE(Gives(Only(name), two, ByFiniteDifferences(Only(name), two), 1e-7));
    }
  }
}

TEST(FunctionalsTest, OneSpinMatchesTwoEqualSpins) {
  RandomPoints points;
  for (const std::string_view name : kNames) {
    for (int i = 0; i < 200; ++i) {
      const auto at = points.Ordinary<1>(-4);
      const double rho = at.rho[0] / 2, norm = at.norm / 2, tau = at.tau[0] / 2;
      const auto [energy, slope] =
          Evaluate<2>(Only(name), {{rho, rho}, at.norm, {norm, norm}, {tau, tau}});
      ASSERT_TRUE(Gives(
          Only(name), at,
          {energy, {{slope.rho[1]}, slope.norm + slope.spin_norm[1], {}, {slope.tau[1]}}}, 1e-12));
    }
  }
}

TEST(FunctionalsTest, SkipsPointsUpToTheDensityCutoff) {
  for (const std::string_view name : kNames) {
    for (const double rho : {-1.0, 0.0, kCutoff}) {
      EXPECT_TRUE(Gives<1>(Only(name), {{rho}, 1e-12, {}, {1}}, {}, 0));
      EXPECT_TRUE(Gives<2>(Only(name), {{rho / 2, rho / 2}, 1e-12, {1e-12, 1e-12}, {1, 1}}, {}, 0));
    }
    const double rho = std::nextafter(kCutoff, 1);
    EXPECT_LT(Evaluate<1>(Only(name), {{rho}, 0, {}, {1}}).energy, 0) << name;
    EXPECT_LT(Evaluate<2>(Only(name), {{rho / 2, rho / 2}, 0, {}, {1, 1}}).energy, 0) << name;
  }
}

TEST(FunctionalsTest, OnlyMetaGgasSkipPointsUpToTheTauCutoff) {
  for (const std::string_view name : kNames) {
    const Mixture mixture = Only(name);
    EXPECT_EQ(Evaluate<1>(mixture, {{1}, 1, {}, {kCutoff}}).energy == 0, mixture.needs_tau())
        << name;
    EXPECT_EQ(Evaluate<2>(mixture, {{1, 1}, 1, {1, 1}, {kCutoff, -1}}).energy == 0,
              mixture.needs_tau())
        << name;
    EXPECT_NE(Evaluate<2>(mixture, {{1, 1}, 1, {1, 1}, {2 * kCutoff, -1}}).energy, 0) << name;
  }
}

TEST(FunctionalsTest, OnlyPadeLetsANegativeSpinCancelTheOther) {
  for (const std::string_view name : kNames) {
    const auto [energy, slope] = Evaluate<2>(Only(name), {{1e-3, -1e-3}, 0, {}, {1, 1}});
    EXPECT_EQ(energy == 0 && slope.rho[1] == 0, name == "pade") << name;
  }
}

TEST(FunctionalsTest, IrregularPointsGiveFiniteValues) {
  RandomPoints points;
  for (const std::string_view name : kNames) {
    const Mixture mixture = Only(name, 1e-30);
    for (int i = 0; i < 5000; ++i) {
      const auto one = points.Irregular<1>(-31, 6);
      const auto two = points.Irregular<2>(-31, 6);
      // An infinity or a NaN is not within any tolerance of itself.
      ASSERT_TRUE(Gives(mixture, one, Evaluate(mixture, one), 0));
      ASSERT_TRUE(Gives(mixture, two, Evaluate(mixture, two), 0));
    }
  }
}

template <int kSpins>
struct Recorded {
  std::string_view name;
  Evaluation<kSpins> at_point[3];
};

#include "kernels/xc/functionals/cp2k_values.inc"

// CP2K takes ln(1 + x) of an x that is 1e-5 at the cut-off, which leaves 11 digits. No point has
// one spin far thinner than the other, where CP2K's rounding of 1 - zeta shows in the slopes.
TEST(FunctionalsTest, MatchesCp2k) {
  for (int i = 0; i < 3; ++i) {
    const double tolerance = i == 0 ? 1e-14 : 1e-11;
    for (const auto& [name, values] : kValuesOfOneSpin) {
      EXPECT_TRUE(Gives(Only(name), kPointsOfOneSpin[i], values[i], tolerance));
    }
    for (const auto& [name, values] : kValuesOfTwoSpins) {
      EXPECT_TRUE(Gives(Only(name), kPointsOfTwoSpins[i], values[i], tolerance));
    }
  }
}

// Compares with the libxc that the tests' CP2K uses.
class LibxcTest : public testing::Test {
 protected:
  struct Peer {
    std::string_view name;
    const char* in_libxc;
    std::vector<double> parameters;  // Empty for libxc's defaults.
  };

  void SetUp() override {
    const char* cp2k = std::getenv("RANKMUX_TEST_CP2K");
    if (cp2k == nullptr || *cp2k == 0) GTEST_SKIP() << "RANKMUX_TEST_CP2K is not set";
    library_ = dlopen((std::string(cp2k) + "/lib/libxc.so").c_str(), RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(library_, nullptr) << dlerror();
  }

  // `draw` returns the points.
  template <int kSpins>
  void Compare(const Peer& peer, double cutoff, double tolerance, auto draw) {
    const Mixture mixture = Only(peer.name, cutoff);
    void* functional = Call<void*>("xc_func_alloc");
    ASSERT_EQ(Call<int>("xc_func_init", functional,
                        Call<int>("xc_functional_get_number", peer.in_libxc), kSpins),
              0);
    if (!peer.parameters.empty())
      Call("xc_func_set_ext_params", functional, peer.parameters.data());
    for (int i = 0; i < 2000 && !HasFailure(); ++i) {
      const Variables<kSpins> at = draw();
      EXPECT_TRUE(Gives(mixture, at, AsCp2kCalls(functional, mixture, at), tolerance));
    }
    Call("xc_func_end", functional);
    Call("xc_func_free", functional);
  }

 private:
  template <typename Result = void, typename... Arguments>
  Result Call(const char* name, Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library_, name))(arguments...);
  }

  template <int kSpins>
  Evaluation<kSpins> AsCp2kCalls(void* functional, const Mixture& mixture, Variables<kSpins> at) {
    const auto positive_sum = [](const auto& values) {
      double sum = 0;
      for (const double value : values) sum += std::max(value, 0.0);
      return sum;
    };
    if (positive_sum(at.rho) <= mixture.density_cutoff) return {};
    if (mixture.needs_tau() && positive_sum(at.tau) <= mixture.tau_cutoff) return {};

    std::array<double, 3> sigma = {at.norm * at.norm}, v_sigma{};
    if constexpr (kSpins == 2) {
      auto raised = Flat(at);
      for (double& value : raised) value = std::max(value, 2.220446049250313e-12);
      at = std::bit_cast<Variables<2>>(raised);
      const double up = at.spin_norm[0] * at.spin_norm[0], down = at.spin_norm[1] * at.spin_norm[1];
      sigma = {up, (at.norm * at.norm - up - down) / 2, down};
    }
    for (int spin = 0; spin < kSpins; ++spin) {
      at.tau[spin] = std::max(at.tau[spin], sigma[2 * spin] / (8 * at.rho[spin]));
    }

    Evaluation<kSpins> result{};
    Variables<kSpins>& slope = result.slope;
    std::array<double, kSpins> laplacian{}, v_laplacian{};
    constexpr size_t kPoints = 1;
    if (mixture.needs_tau()) {
      Call("xc_mgga_exc_vxc", functional, kPoints, at.rho.data(), sigma.data(), laplacian.data(),
           at.tau.data(), &result.energy, slope.rho.data(), v_sigma.data(), v_laplacian.data(),
           slope.tau.data());
    } else if (mixture.needs_gradient()) {
      Call("xc_gga_exc_vxc", functional, kPoints, at.rho.data(), sigma.data(), &result.energy,
           slope.rho.data(), v_sigma.data());
    } else {
      Call("xc_lda_exc_vxc", functional, kPoints, at.rho.data(), &result.energy, slope.rho.data());
    }
    result.energy *= positive_sum(at.rho);
    slope.norm = (kSpins == 1 ? 2 * v_sigma[0] : v_sigma[1]) * at.norm;
    for (int spin = 0; spin < kSpins; ++spin) {
      slope.spin_norm[spin] = (2 * v_sigma[2 * spin] - v_sigma[1]) * at.spin_norm[spin];
    }
    return result;
  }

  void* library_ = nullptr;
};

// libxc's PBE correlation has other digits in the uniform gas's energy, so only CP2K checks ours.
TEST_F(LibxcTest, AgreesAtOrdinaryPoints) {
  constexpr double kMu = 0.066725 * std::numbers::pi * std::numbers::pi / 3;
  const Peer peers[] = {
      {"pade", "lda_xc_teter93"},
      {"pbe_x", "gga_x_pbe", {0.804, kMu}},
      {"revpbe_x", "gga_x_pbe", {1.245, kMu}},
      {"pbesol_x", "gga_x_pbe_sol"},
      {"becke88", "gga_x_b88"},
      {"lyp", "gga_c_lyp"},
      {"r2scan_x", "mgga_x_r2scan"},
      {"r2scan_c", "mgga_c_r2scan"},
  };
  RandomPoints points;
  for (const Peer& peer : peers) {
    Compare<1>(peer, kCutoff, 1e-12, [&] { return points.Ordinary<1>(); });
    Compare<2>(peer, kCutoff, 1e-12, [&] { return points.Ordinary<2>(); });
  }
}

// A cut-off of zero lays libxc's own thresholds bare. libxc loses digits in ln(1 + x) as the
// density falls, and in 1 - zeta where one spin is far thinner than the other, so the points with
// two spins stay near the floors.
TEST_F(LibxcTest, R2ScanHasTheSameThresholds) {
  RandomPoints points;
  for (const Peer& peer : {Peer{"r2scan_x", "mgga_x_r2scan"}, Peer{"r2scan_c", "mgga_c_r2scan"}}) {
    Compare<1>(peer, kCutoff, 1e-10, [&] { return points.Irregular<1>(-11, 1); });
    Compare<1>(peer, 0, 1e-7, [&] { return points.Irregular<1>(-17, -9); });
    Compare<2>(peer, 0, 1e-9, [&] { return points.Irregular<2>(-12, -9); });
    Compare<2>(peer, kCutoff, 1e-9, [&] { return points.Irregular<2>(-10, -8); });
  }
}

}  // namespace
}  // namespace rankmux::xc
