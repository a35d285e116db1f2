#include "tools/advise/forecast.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "client/cp2k/releases.h"

namespace rankmux::tools {
namespace {

using node::Kind;
using Names = std::initializer_list<std::string_view>;

constexpr double kLaunchSeconds = 0.8, kDaemonSeconds = 0.1;

// What a kind's calls take when they are served. Their work is counted in the seconds that it takes
// one core, so that the same constants hold for any number of cores.
struct Costs {
  double first;         // Seconds, once: to load libraries, pin memory and check the first call.
  double each;          // Seconds for any call.
  double cores_as_gpu;  // How many cores a GPU is worth.
  double most_gain;     // Since the ranks have to copy the data.

  // A product's data grow with the power 2/3 of its work. These are the seconds that they take at
  // a work of one second.
  double moving = 0;
};

constexpr double kNoBound = std::numeric_limits<double>::infinity();

// By Kind.
constexpr std::array<Costs, node::kKindNames.size()> kCosts = {{
    {0.05, 1e-3, 1100, kNoBound},
    {0.15, 0.3e-3, 1300, 7, 5.5e-3},
    {0.15, 0.3e-3, 1300, 25, 5.5e-3},
    {0.25, 0.5e-3, 140, 10},
    {0.1, 1e-3, 300, 20},
    {0.15, 1.5e-3, 150, 10},
}};

// Between nodes the network bounds a sparse product.
constexpr double kMostGainBetweenNodes = 2;

// MP2's other work is bound by the host's memory, and slows down once the ranks do little else.
constexpr double kMostGainInMp2 = 4;

class Forecaster {
 public:
  Forecaster(const TimingReport& report, const Allocation& allocation)
      : report_(report), allocation_(allocation) {}

  Forecast Run() && {
    forecast_.plain_seconds = report_.seconds();
    if (IsServed()) AddKinds();

    // The libraries for dense matrices are not even loaded unless that pays.
    Forecast::Seconds& dense = forecast_.kinds[static_cast<size_t>(Kind::kDense)];
    if (dense.served > dense.plain) dense = {};

    // Timers that seem to be disjoint may overlap in a run unlike ours.
    double taken = 0;
    for (const Forecast::Seconds& kind : forecast_.kinds) taken += kind.plain;
    const double scale = std::min(1.0, report_.seconds() / std::max(taken, 1e-9));
    for (Forecast::Seconds& kind : forecast_.kinds)
      kind = {scale * kind.plain, scale * kind.served};
    forecast_.rest_seconds = std::max(0.0, report_.seconds() - taken);
    return std::move(forecast_);
  }

 private:
  void Note(std::string text) { forecast_.notes.push_back(std::move(text)); }

  bool IsServed() {
    if (report_.version.empty()) {
      Note("The output does not name CP2K's release. The estimate is for the latest.");
    } else if (release_.IsNewer()) {
      Note("This CP2K is later than those that rankmux knows. The estimate is for --try-release.");
    } else if (!release_.IsKnown()) {
      Note("rankmux needs a CP2K of " + cp2k::KnownReleases() + ".");
      return false;
    }
    if (std::ranges::none_of(cp2k::kGpuBuildFlags, [&](std::string_view flag) {
          return absl::StrContains(report_.build_flags, flag);
        })) {
      return true;
    }
    Note("This CP2K opens the GPU itself. Ask again with the output of a CPU-only build.");
    return false;
  }

  void AddKinds() {
    const cp2k::Layouts* layouts =
        report_.version.empty() || release_.IsNewer() ? &cp2k::kLayouts.back() : release_.layouts();
    Add(Kind::kGrid, {"grid_collocate_task_list", "grid_integrate_task_list"});
    const double network = allocation_.nodes > 1 ? kMostGainBetweenNodes : kNoBound;
    Add(Kind::kDbcsr, report_.Find("dbcsr_multiply_generic"), network);
    if (layouts != nullptr) Add(Kind::kDbm, report_.Find("dbm_multiply"), network);
    Add(Kind::kDense, report_.Find("local_gemm"), kMostGainInMp2);
    if (allocation_.nodes > 1) {
      return Note(
          "On several nodes this counts little but the grid work and the sparse products. It is "
          "rough, since no run on several nodes has been measured.");
    }
    Add(Kind::kDense,
        {"cp_fm_diag_elpa", "cp_fm_syevd", "cp_cfm_heevd", "cp_fm_cholesky_decompose",
         "cp_fm_cholesky_invert", "cp_fm_cholesky_reduce", "cp_fm_cholesky_restore",
         "cp_cfm_cholesky_decompose", "cp_cfm_cholesky_invert", "cp_fm_triangular_multiply",
         "cp_fm_triangular_invert", "cp_cfm_triangular_multiply", "cp_cfm_triangular_invert",
         "cp_fm_gemm", "cp_cfm_gemm", "parallel_gemm_fm_cosma", "parallel_gemm_cfm_cosma",
         "cp_fm_symm", "cp_fm_syrk"});
    if (layouts != nullptr && layouts->pw != nullptr) {
      AddFields();
    } else {
      Note("FFTs and functionals stay with this CP2K. They need a release of 2024.2 or later.");
    }
  }

  void AddFields() {
    const Names transfers = {"density_rs2pw", "potential_pw2rs"};
    const Names derivatives = {"xc_pw_derive", "xc_pw_divergence"};
    const Names functional = {"xc_vxc_pw_create", "xc_exc_calc"};
    Add(Kind::kPw, transfers);
    Add(Kind::kPw, {"pw_poisson_solve"});
    const std::string other = OtherFunctional();
    if (other.empty()) {
      Add(Kind::kXc, functional);
    } else {
      Add(Kind::kPw, derivatives);
      Note("The functional stays with CP2K, because of " + other + ". Only its FFTs are taken.");
    }

    // The report does not say who called an FFT. The time of those in the transfers and the
    // functional, which is counted above, is estimated and taken off.
    Timer ffts = report_.Find("fft_wrap_pw1pw2");
    const double in_transfers =
        SecondsOf(transfers) - SecondsOf({"transfer_rs2pw", "transfer_pw2rs"});
    const double in_functional =
        SecondsOf(derivatives) > 0 ? SecondsOf(derivatives) : SecondsOf(functional) / 2;
    const double others = ffts.seconds - std::max(0.0, in_transfers) - in_functional;
    if (others > 0)
      Add(Kind::kPw, Timer{.calls = ffts.calls * others / ffts.seconds, .seconds = others});

    if (const double libxc = SecondsOf({"libxc_lda_eval", "libxc_lsd_eval"});
        libxc > 0 && other.empty()) {
      Note(absl::StrFormat(
          "The output does not say which functional libxc computed. Unless it is r2SCAN, BLYP or "
          "of the PBE family, add %.3g s.",
          libxc));
    }
  }

  // The name of a timer that shows a functional which rankmux lacks, or else empty.
  std::string OtherFunctional() const {
    for (const Timer& timer : report_.timers) {
      const size_t end = std::min(timer.name.find("_lda_e"), timer.name.find("_lsd_e"));
      const Names served = {"pbe", "xb88", "lyp", "libxc"};
      if (end != std::string::npos && std::ranges::count(served, timer.name.substr(0, end)) == 0)
        return timer.name;
    }
    return "";
  }

  double SecondsOf(Names names) const {
    double sum = 0;
    for (const std::string_view name : names) sum += report_.Find(name).seconds;
    return sum;
  }

  void Add(Kind kind, Names names) {
    for (const std::string_view name : names) Add(kind, report_.Find(name));
  }

  // Calls that would be no faster stay with CP2K.
  void Add(Kind kind, const Timer& timer, double most_gain = kNoBound) {
    if (timer.calls == 0) return;
    const Costs& costs = kCosts[static_cast<size_t>(kind)];
    const bool is_spread = kind == Kind::kGrid || kind == Kind::kDbcsr || kind == Kind::kDbm;
    const double gpus = 1.0 * allocation_.nodes * (is_spread ? allocation_.gpus_per_node : 1);

    const double plain = timer.seconds / timer.calls, work = plain * allocation_.cores / gpus;
    const double served =
        costs.each + std::max(work / costs.cores_as_gpu + costs.moving * std::cbrt(work * work),
                              plain / std::min(most_gain, costs.most_gain));
    if (served >= plain) return;
    Forecast::Seconds& sum = forecast_.kinds[static_cast<size_t>(kind)];
    if (sum.plain == 0) sum.served = costs.first;
    sum.plain += timer.seconds;
    sum.served += timer.calls * served;
  }

  const TimingReport& report_;
  const Allocation allocation_;
  const cp2k::Release release_{report_.version};
  Forecast forecast_;
};

}  // namespace

double Forecast::served_seconds() const {
  double sum = rest_seconds;
  for (const Seconds& kind : kinds) sum += kind.served;
  return sum;
}

double Forecast::gain() const {
  return (plain_seconds + kLaunchSeconds) / (served_seconds() + kLaunchSeconds + kDaemonSeconds);
}

Forecast MakeForecast(const TimingReport& report, const Allocation& allocation) {
  return Forecaster(report, allocation).Run();
}

}  // namespace rankmux::tools
