// The equations of docs/triples.md, term by term.

#include <complex>
#include <utility>
#include <vector>

#include "kernels/backend/reference_backend.h"
#include "kernels/triples/engine.h"

namespace rankmux::triples {
namespace {

using Number = std::complex<double>;

class ReferenceCalculator final : public Calculator {
 public:
  explicit ReferenceCalculator(std::shared_ptr<const HostTensors> host_tensors)
      : host_tensors_(std::move(host_tensors)) {}

  BoxShape box_shape() const override { return {}; }

  absl::Status Advance(Sweep& sweep) override {
    while (const auto box = sweep.Next()) {
      Energies energies;
      box->ForEachTuple([&](Tuple tuple) { AddTuple(tuple, energies); });
      sweep.Add(*box, energies);
    }
    return absl::OkStatus();
  }

 private:
  const double* Single(int x) const { return panels_.Single(kA, x); }
  const double* Pair(int y, int z) const { return panels_.Pair(kA, y, kB, z); }
  Number At(const double* data, int64_t i) const {
    return at_.width == 2 ? Number(data[2 * i], data[2 * i + 1]) : data[i];
  }

  Number T1(int a, int i) const { return At(Single(a) + at_.t1(), i); }
  Number T2(int a, int b, int i, int j) const { return At(Single(a) + at_.A(0, i, j), b); }
  Number Vpphh(int a, int b, int i, int j) const {
    return At(Pair(a, b) + at_.vpphh(), i + no_ * j);
  }

  // Set 1 has J in place of these.
  Number Vppph(int set, int a, int b, int c, int i) const {
    return At(Pair(a, b) + at_.B(set, i), c);
  }
  Number Vhhhp(int set, int i, int j, int k, int a) const {
    return -std::conj(At(Single(a) + at_.A(set, j, i), at_.nv + k));
  }

  Number X(int set, int x, int y, int z, int p, int q, int r) const {
    Number sum;
    for (int e = 0; e < at_.nv; ++e) sum += T2(x, e, p, q) * Vppph(set, y, z, e, r);
    for (int l = 0; l < no_; ++l) sum -= T2(x, y, p, l) * std::conj(Vhhhp(set, q, r, l, z));
    return sum;
  }

  Number W(int set, Tuple tuple, int i, int j, int k) const {
    const auto [a, b, c] = tuple;
    return X(set, a, b, c, i, j, k) + X(set, a, c, b, i, k, j) + X(set, b, a, c, j, i, k) +
           X(set, b, c, a, j, k, i) + X(set, c, a, b, k, i, j) + X(set, c, b, a, k, j, i);
  }

  template <class F>
  void ForAllHoles(F f) const {
    for (int n = 0; n < no_ * no_ * no_; ++n) f(n % no_, n / no_ % no_, n / no_ / no_);
  }

  void AddTuple(Tuple tuple, Energies& energies) const {
    const int a = tuple.a, b = tuple.b, c = tuple.c;
    std::vector<Number> ws, zs;
    ForAllHoles([&](int i, int j, int k) {
      ws.push_back(W(0, tuple, i, j, k));
      zs.push_back(ws.back() + T1(a, i) * Vpphh(b, c, j, k) + T1(b, j) * Vpphh(a, c, i, k) +
                   T1(c, k) * Vpphh(a, b, i, j));
    });
    const auto place = [&](int i, int j, int k) { return i + no_ * (j + no_ * k); };
    const auto z = [&](int i, int j, int k) { return zs[place(i, j, k)]; };
    const std::vector<double>& ei = host_tensors_->ei();
    const double ea = Single(a)[at_.ea()] + Single(b)[at_.ea()] + Single(c)[at_.ea()];
    const double weight = a == b || b == c ? 1 : 2;
    ForAllHoles([&](int i, int j, int k) {
      const Number r =
          4.0 * z(i, j, k) + z(j, k, i) + z(k, i, j) - 2.0 * (z(i, k, j) + z(j, i, k) + z(k, j, i));
      const double d = ei[i] + ei[j] + ei[k] - ea;
      energies.t += weight * std::real(std::conj(ws[place(i, j, k)]) * r) / d;
      if (at_.sets == 2) energies.ct += weight * std::real(std::conj(W(1, tuple, i, j, k)) * r) / d;
    });
  }

  const std::shared_ptr<const HostTensors> host_tensors_;
  const Layout at_ = host_tensors_->layout();
  const Panels panels_ = host_tensors_->panels();
  const int no_ = at_.no;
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
