// The equations of docs/triples-api.md, term by term.

#include <array>
#include <complex>
#include <utility>
#include <vector>

#include "kernels/backend/reference_backend.h"
#include "kernels/triples/engine.h"
#include "kernels/triples/plain_tensors.h"

namespace rankmux::triples {
namespace {

using Number = PlainTensors::Number;
using Three = std::array<Orbital, 3>;

class ReferenceCalculator final : public Calculator {
 public:
  explicit ReferenceCalculator(std::shared_ptr<const HostTensors> host_tensors)
      : host_tensors_(std::move(host_tensors)) {
    for (const int spin : {0, 1}) {
      for (int i = 0; i < at_.no[spin]; ++i) holes_.push_back({spin, i});
      for (int a = 0; a < at_.nv[spin]; ++a) particles_.push_back({spin, a});
    }
  }

  BoxShape box_shape() const override { return {}; }

  absl::Status Advance(Sweep& sweep) override {
    while (const auto box = sweep.Next()) {
      Energies energies;
      const auto [spins, of_a, of_bc] = box->spin_case;
      box->ForEachTuple([&](Tuple tuple) {
        const Three abc = {{{of_a, tuple.a}, {of_bc, tuple.b}, {of_bc, tuple.c}}};
        at_.is_open ? AddOpen(abc, energies) : AddClosed(abc, energies);
      });
      sweep.Add(*box, energies);
    }
    return absl::OkStatus();
  }

 private:
  Number X(int set, const Three& xyz, const Three& pqr) const {
    const auto [x, y, z] = xyz;
    const auto [p, q, r] = pqr;
    Number sum;
    for (const Orbital e : particles_) sum += of_.T2(x, e, p, q) * of_.Vppph(set, y, z, e, r);
    for (const Orbital l : holes_)
      sum -= of_.T2(y, z, l, r) * std::conj(of_.Vhhhp(set, q, p, l, x));
    return sum;
  }

  Number Y(const Three& xyz, const Three& pqr) const {
    const auto [x, y, z] = xyz;
    const auto [p, q, r] = pqr;
    return of_.T1(x, p) * of_.Vpphh(y, z, q, r) + of_.Fph(x, p) * of_.T2(y, z, q, r);
  }

  double D(const Three& abc, const Three& ijk) const {
    double sum = 0;
    for (int n = 0; n < 3; ++n) sum += of_.Ei(ijk[n]) - of_.Ea(abc[n]);
    return sum;
  }

  static Three Turned(const Three& three, int turns) {
    return {three[turns], three[(turns + 1) % 3], three[(turns + 2) % 3]};
  }
  static Three Swapped(const Three& three) { return {three[0], three[2], three[1]}; }

  Number ClosedW(int set, const Three& abc, const Three& ijk) const {
    Number sum;
    for (int turns = 0; turns < 3; ++turns) {
      const Three xyz = Turned(abc, turns), pqr = Turned(ijk, turns);
      sum += X(set, xyz, pqr) + X(set, Swapped(xyz), Swapped(pqr));
    }
    return sum;
  }

  void AddClosed(const Three& abc, Energies& energies) const {
    const int no = at_.no[0];
    std::vector<Three> all;
    std::vector<Number> ws, zs;
    for (int n = 0; n < no * no * no; ++n) {
      const Three& ijk = all.emplace_back(Three{{{0, n % no}, {0, n / no % no}, {0, n / no / no}}});
      zs.push_back(ws.emplace_back(ClosedW(0, abc, ijk)));
      for (int turns = 0; turns < 3; ++turns) zs[n] += Y(Turned(abc, turns), Turned(ijk, turns));
    }
    const auto z = [&](int i, int j, int k) { return zs[i + no * (j + no * k)]; };
    const double weight = abc[0].index == abc[1].index || abc[1].index == abc[2].index ? 1 : 2;
    for (size_t n = 0; n < all.size(); ++n) {
      const int i = all[n][0].index, j = all[n][1].index, k = all[n][2].index;
      const Number r =
          4.0 * z(i, j, k) + z(j, k, i) + z(k, i, j) - 2.0 * (z(i, k, j) + z(j, i, k) + z(k, j, i));
      const double factor = weight / D(abc, all[n]);
      energies.t += factor * std::real(std::conj(ws[n]) * r);
      if (at_.sets == 2) energies.ct += factor * std::real(std::conj(ClosedW(1, abc, all[n])) * r);
    }
  }

  double OpenEnergy(const Three& abc, const Three& ijk) const {
    Number w, y;
    for (int n = 0; n < 9; ++n) {
      w += X(0, Turned(abc, n / 3), Turned(ijk, n % 3));
      y += Y(Turned(abc, n / 3), Turned(ijk, n % 3));
    }
    return std::real(std::conj(w) * (w + y)) / D(abc, ijk);
  }

  void AddOpen(const Three& abc, Energies& energies) const {
    const auto spin = [](const Three& three) {
      return three[0].spin + three[1].spin + three[2].spin;
    };
    for (size_t i = 0; i < holes_.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        for (size_t k = 0; k < j; ++k) {
          const Three ijk = {holes_[i], holes_[j], holes_[k]};
          if (spin(ijk) == spin(abc)) energies.t += OpenEnergy(abc, ijk);
        }
      }
    }
  }

  const std::shared_ptr<const HostTensors> host_tensors_;
  const Layout at_ = host_tensors_->layout();
  const PlainTensors of_{*host_tensors_};
  std::vector<Orbital> holes_, particles_;
};

class ReferenceEngine final : public Engine {
 public:
  explicit ReferenceEngine(const ReferenceContext& /*context*/) {}

  absl::StatusOr<std::unique_ptr<Calculator>> Load(std::shared_ptr<const HostTensors> host_tensors,
                                                   uint64_t /*device_bytes*/) override {
    return std::make_unique<ReferenceCalculator>(std::move(host_tensors));
  }
};

const ReferenceEngines::Add<ReferenceEngine> kRegistration;

}  // namespace
}  // namespace rankmux::triples
