#include "client/cp2k/xc/functional.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "client/cp2k/pw/transform.h"

namespace rankmux::cp2k::xc {
namespace {

enum class Rung : uint8_t { kLocal, kGradient, kTau };

struct Setting {
  const char* keyword;
  double value;
};

// One term of the daemon's, and the subsection of &XC_FUNCTIONAL that asks for it.
struct Row {
  const char* section;
  const char* name;
  Rung rung;
  const char* scale = nullptr;        // The keyword, if there is one.
  int parametrization = 0;            // If not zero, the row holds for this PARAMETRIZATION only.
  std::array<Setting, 6> fixed = {};  // libxc's parameters, which must have their defaults.
};

constexpr std::array kRows = {
    Row{"PADE", "pade", Rung::kLocal},
    Row{"PBE", "pbe_x", Rung::kGradient, "SCALE_X", 11},
    Row{"PBE", "pbe_c", Rung::kGradient, "SCALE_C", 11},
    Row{"PBE", "revpbe_x", Rung::kGradient, "SCALE_X", 12},
    Row{"PBE", "pbe_c", Rung::kGradient, "SCALE_C", 12},
    Row{"PBE", "pbesol_x", Rung::kGradient, "SCALE_X", 13},
    Row{"PBE", "pbesol_c", Rung::kGradient, "SCALE_C", 13},
    Row{"BECKE88", "becke88", Rung::kGradient, "SCALE_X"},
    Row{"LYP", "lyp", Rung::kGradient, "SCALE_C"},
    Row{"MGGA_X_R2SCAN",
        "r2scan_x",
        Rung::kTau,
        "SCALE",
        0,
        {{{"_C1", 0.667},
          {"_C2", 0.8},
          {"_D", 1.24},
          {"_K1", 0.065},
          {"_ETA", 0.001},
          {"_DP2", 0.361}}}},
    Row{"MGGA_C_R2SCAN", "r2scan_c", Rung::kTau, "SCALE", 0, {{{"_ETA", 0.001}}}},
};

constexpr size_t kMaxTerms = 8;
constexpr double kLeastCutoff = 1e-30;  // Thinner densities can overflow the formulas.

bool Fits(const Row& row, const pw::Section& given) {
  const auto has_default = [&](const Setting& setting) {
    return setting.keyword == nullptr ||
           (given.HasKeyword(setting.keyword) && given.Real(setting.keyword) == setting.value);
  };
  return given.IsTrue("_SECTION_PARAMETERS_") && std::ranges::all_of(row.fixed, has_default) &&
         (row.parametrization == 0 || given.Integer("PARAMETRIZATION") == row.parametrization);
}

}  // namespace

std::optional<Functional> Functional::Of(const pw::Section& xc) {
  Functional functional = {.density_cutoff = xc.Real("DENSITY_CUTOFF"),
                           .gradient_cutoff = xc.Real("GRADIENT_CUTOFF"),
                           .tau_cutoff = xc.Real("TAU_CUTOFF"),
                           .derivative = xc.Integer("XC_GRID%XC_DERIV"),
                           .smoothing = xc.Integer("XC_GRID%XC_SMOOTH_RHO")};
  const std::optional<pw::Section> all = xc.Subsection("XC_FUNCTIONAL");
  if (!all || xc.Real("DENSITY_SMOOTH_CUTOFF_RANGE") != 0 || functional.derivative > 6 ||
      functional.smoothing > 4 || functional.density_cutoff < kLeastCutoff) {
    return std::nullopt;
  }
  for (int number = 1; const auto given = all->GivenSubsection(number); ++number) {
    const size_t before = functional.terms.size();
    for (const Row& row : kRows) {
      if (all->Subsection(row.section) != given || !Fits(row, *given)) continue;
      functional.terms.push_back({row.name, row.scale != nullptr ? given->Real(row.scale) : 1});
      functional.needs_gradient |= row.rung != Rung::kLocal;
      functional.needs_tau |= row.rung == Rung::kTau;
    }
    if (functional.terms.size() == before) return std::nullopt;
  }
  if (functional.terms.empty() || functional.terms.size() > kMaxTerms) return std::nullopt;
  return functional;
}

std::string Functional::Describe() const {
  std::string text = std::to_string(derivative) + " " + std::to_string(smoothing);
  for (const auto& [name, scale] : terms) text += scale != 0 ? std::string(" ") + name : "";
  return text;
}

rankmux_v1_ExchangeCorrelation* Functional::Encode(const pw::Grid& grid,
                                                   client::Message& message) const {
  upb_Arena* arena = message.arena.get();
  auto* request = message.As(rankmux_v1_Request_mutable_exchange_correlation);
  pw::EncodeReciprocal(grid, request, rankmux_v1_ExchangeCorrelation_resize_reciprocal, arena);
  rankmux_v1_ExchangeCorrelation_set_point_volume(request, grid.point_volume);
  for (const auto& [name, scale] : terms) {
    auto* term = client::Allocated(rankmux_v1_ExchangeCorrelation_add_terms(request, arena));
    rankmux_v1_XcTerm_set_functional(term, upb_StringView_FromString(name));
    rankmux_v1_XcTerm_set_scale(term, scale);
  }
  rankmux_v1_ExchangeCorrelation_set_density_cutoff(request, density_cutoff);
  rankmux_v1_ExchangeCorrelation_set_gradient_cutoff(request, gradient_cutoff);
  rankmux_v1_ExchangeCorrelation_set_tau_cutoff(request, tau_cutoff);
  rankmux_v1_ExchangeCorrelation_set_xc_deriv(request, derivative);
  rankmux_v1_ExchangeCorrelation_set_xc_smooth_rho(request, smoothing);
  return request;
}

}  // namespace rankmux::cp2k::xc
