#include "client/cp2k/xc/call.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "client/cp2k/xc/functional.h"
#include "client/cp2k/xc/pointwise.h"

namespace rankmux::cp2k::xc {
namespace {

using pw::Part;

constexpr Routine<void(const Polymorphic* pool, pw::RealArray* array)> kCreateArray(
    Symbol::__pw_pool_types_MOD_pw_pool_create_pw_r3d_rs);

template <class Spins>
size_t CountOf(const Spins* spins) {
  return spins != nullptr && spins->IsContiguous() ? spins->size() : 0;
}

// The inputs are rho, then tau if it is needed, then the waves if they are used. The outputs are
// v_rho and v_tau, in step with the first of those. Each has a part for every spin.
class Evaluation {
 public:
  Evaluation(const Call& call, const Functional& functional, const pw::Grid& grid)
      : call_(call), functional_(functional), grid_(grid) {}

  pw::Operation Describe() {
    pw::Operation operation = {.seam = pw::Seam::kFunctional, .grid = grid_};
    AddInputs(call_.rho);
    if (functional_.needs_tau) AddInputs(call_.tau);
    if (call_.v_rho != nullptr) operation.outputs = inputs_;
    const size_t densities = inputs_.size();
    if (reads_waves_) AddInputs(call_.rho_waves);
    operation.inputs = inputs_;

    const auto spins = static_cast<double>(spins_);
    operation.ffts = spins * (functional_.needs_tau ? 30 : functional_.needs_gradient ? 15 : 2.5);
    operation.grids =
        static_cast<double>(inputs_.size() + operation.outputs.size()) + (reads_waves_ ? spins : 0);
    operation.configuration = functional_.Describe() + (spins_ > 1 ? " spins" : "") +
                              (call_.v_rho != nullptr ? " potential" : "") +
                              (call_.wants_virial ? " virial" : "");
    operation.encode = std::bind_front(&Evaluation::Encode, this);
    if (CanBePointwise(functional_)) {
      operation.pointwise = [=, this](GroupCall& steps) {
        return EvaluatePointwise(call_, functional_, grid_, std::span(inputs_).first(densities),
                                 steps);
      };
      operation.pointwise_seconds = spins * (functional_.needs_tau        ? 400e-9
                                             : functional_.needs_gradient ? 120e-9
                                                                          : 20e-9);
      operation.pointwise_grids =
          static_cast<double>(densities) + (functional_.needs_gradient ? 3 * spins : 0);
    }
    operation.run_original = call_.run_original;
    operation.deliver = std::bind_front(&Evaluation::Deliver, this);
    operation.compare = std::bind_front(&Evaluation::Compare, this);
    return operation;
  }

 private:
  template <class Spins>
  void AddInputs(const Spins* arrays) {
    for (size_t s = 0; s < spins_; ++s)
      inputs_.push_back(CountOf(arrays) >= spins_ ? Part::Of(arrays->data[s], grid_) : Part());
  }

  void Encode(client::Message& message, const pw::FieldEncoder& fields) const {
    upb_Arena* arena = message.arena.get();
    rankmux_v1_ExchangeCorrelation* out = functional_.Encode(grid_, message);
    for (size_t s = 0; s < spins_; ++s) {
      auto* spin = client::Allocated(rankmux_v1_ExchangeCorrelation_add_spins(out, arena));
      fields.Input(s, rankmux_v1_XcSpin_mutable_rho(spin, arena));
      if (functional_.needs_tau)
        fields.Input(spins_ + s, rankmux_v1_XcSpin_mutable_tau(spin, arena));
      if (reads_waves_)
        fields.Input(inputs_.size() - spins_ + s, rankmux_v1_XcSpin_mutable_rho_waves(spin, arena));
      if (call_.v_rho == nullptr) continue;
      fields.Output(s, rankmux_v1_XcSpin_mutable_v_rho(spin, arena));
      if (functional_.needs_tau)
        fields.Output(spins_ + s, rankmux_v1_XcSpin_mutable_v_tau(spin, arena));
    }
  }

  RealSpins& PotentialOf(size_t output) const {
    return output < spins_ ? *call_.v_rho : *call_.v_tau;
  }

  // CP2K frees these arrays itself. Like its own routine, this ends the run if memory is short.
  void MakeArrays(RealSpins& arrays) const {
    auto* data = static_cast<pw::RealArray*>(std::calloc(spins_, sizeof(pw::RealArray)));
    if (data == nullptr) std::abort();
    arrays = RealSpins::Of({data, spins_});
    const Polymorphic pool = {
        call_.pool, static_cast<const TypeTable*>(
                        OriginalOf(Symbol::__pw_pool_types_MOD___vtab_pw_pool_types_Pw_pool_type))};
    for (pw::RealArray& array : arrays.AsSpan()) kCreateArray(&pool, &array);
  }

  void Deliver(const pw::Results& results) const {
    *call_.energy = results.totals.energy;
    if (call_.virial != nullptr) {
      const bool has_it = call_.wants_virial && grid_.communicator.is_leader();
      *call_.virial = has_it ? results.totals.virial : std::array<double, 9>();
    }
    for (size_t i = 0; i < results.outputs.size(); ++i) {
      if (i % spins_ == 0) MakeArrays(PotentialOf(i));
      pw::CopyValues(results.outputs[i], PotentialOf(i).data[i % spins_].values.AsSpan());
    }
  }

  // Thin density magnifies rounding, so a potential is judged by its effect on the energy.
  Comparison Compare(const pw::Results& ours) const {
    struct Sums {
      double error;
      std::array<double, 9> virial;
    } own = {}, all = {};
    for (size_t i = 0; i < ours.outputs.size(); ++i) {
      if (CountOf(&PotentialOf(i)) != spins_) {
        own.error = INFINITY;
        break;
      }
      const std::span<double> cp2ks = PotentialOf(i).data[i % spins_].values.AsSpan();
      for (size_t j = 0; j < cp2ks.size(); ++j)
        own.error += std::abs((ours.outputs[i][j] - cp2ks[j]) * inputs_[i].values[j]);
    }
    if (call_.wants_virial) own.virial = *call_.virial;
    for (const Sums& rank : grid_.communicator.AllGather(own)) {
      all.error += grid_.point_volume * rank.error;
      std::ranges::transform(all.virial, rank.virial, all.virial.begin(), std::plus());
    }
    double error = all.error + std::abs(ours.totals.energy - *call_.energy);
    if (call_.wants_virial) error += LargestDifference(ours.totals.virial, all.virial);

    // The tolerance is 1e-10 Ha, and grows with the energy's rounding error above 100 Ha.
    const double size = std::abs(*call_.energy), tolerance = 1e-10 * std::max(1.0, size / 100);
    return {error / std::max(1.0, size), !(error <= tolerance)};
  }

  const Call& call_;
  const Functional& functional_;
  const pw::Grid& grid_;
  const size_t spins_ = CountOf(call_.rho);
  const bool reads_waves_ =
      functional_.reads_waves() && call_.rho_waves != nullptr && call_.rho_waves->data != nullptr;
  std::vector<Part> inputs_;
};

}  // namespace

bool HasRoutines() { return AllExist(kCreateArray); }

void Perform(const Call& call) {
  const size_t spins = CountOf(call.rho);
  if (call.is_supported && (spins == 1 || spins == 2)) {
    const std::optional<Functional> functional = Functional::Of(pw::Section(call.section));
    const std::optional<pw::Grid> grid = pw::Grid::Of(call.rho->data[0].grid);
    if (functional && grid &&
        pw::MemberOf<const void*>(call.pool, pw::Offsets().pool_grid) == grid->native) {
      Evaluation evaluation(call, *functional, *grid);
      pw::Perform(evaluation.Describe());
      return;
    }
  }
  pw::Decline(Kind::kXc, call.run_original);
}

}  // namespace rankmux::cp2k::xc
