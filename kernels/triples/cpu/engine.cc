// The triples engine of the CPU. Each thread takes small boxes of tuples, and keeps the W of a box
// in memory of its own. The terms of W that share an A_x (see layout.h) are one matrix product for
// OpenBLAS, which spreads the cost of packing A_x over many B_yz.

#include "kernels/triples/engine.h"

#include <cblas.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/backend/cpu_engines.h"
#include "kernels/triples/energy.h"

namespace rankmux::triples::cpu {
namespace {

// The work in one box: a few milliseconds, which is how long other work may have to wait.
constexpr double kBoxFlops = 2e8;
constexpr int kMaxSide = 8;

// One of the six terms of a tuple's W: the product of A_x[p, q] and B_yz[r].
struct WTerm {
  int x;
  const double* pair;
  int cube;
  std::array<int, 3> strides;  // Of p, q and r in W.
};

// One thread's buffers, with which it computes one box at a time.
template <class Number>
class BoxWorkspace {
 public:
  BoxWorkspace(const HostTensors& host_tensors, const std::vector<Holes>& holes, int side)
      : host_tensors_(host_tensors),
        holes_(holes),
        max_terms_(2 * side),
        b_(max_terms_ * at_.B(1, 0)),
        product_(max_terms_ * volume_),
        w_(volume_ * at_.sets * side * side) {
    tuples_.reserve(size_t{1} * side * side);
    terms_.reserve(6 * tuples_.capacity());
  }

  // Allocates nothing, since the pool's threads must not throw.
  Energies Compute(const Box& box) {
    ListTerms(box);
    std::fill_n(w_.begin(), tuples_.size() * at_.sets * volume_, Number());
    for (auto first = terms_.begin(), last = first; first != terms_.end(); first = last) {
      while (last != terms_.end() && last->x == first->x && last - first < max_terms_) ++last;
      for (int set = 0; set < at_.sets; ++set) AddTerms({first, last}, set);
    }
    Energies energies;
    for (int cube = 0; cube < std::ssize(tuples_); ++cube) {
      TupleEnergy<Number> energy(at_, panels_, tuples_[cube], host_tensors_.ei().data(),
                                 Doubles(W(cube, 0)),
                                 at_.sets == 2 ? Doubles(W(cube, 1)) : nullptr);
      for (const Holes& holes : holes_) energy.Add(holes);
      energies.t += energy.t;
      energies.ct += energy.ct;
    }
    return energies;
  }

 private:
  static double* Doubles(Number* numbers) { return reinterpret_cast<double*>(numbers); }
  Number* W(int cube, int set) { return &w_[(cube * at_.sets + set) * volume_]; }

  void ListTerms(const Box& box) {
    tuples_.clear();
    terms_.clear();
    box.ForEachTuple([&](Tuple tuple) {
      const std::array virtuals = {tuple.a, tuple.b, tuple.c},
                       strides = {1, at_.no, at_.no * at_.no};
      std::array roles = {kA, kB, kC};
      do {
        const auto [x, y, z] = roles;
        terms_.push_back({virtuals[x],
                          panels_.Pair(y, virtuals[y], z, virtuals[z]),
                          static_cast<int>(tuples_.size()),
                          {strides[x], strides[y], strides[z]}});
      } while (std::ranges::next_permutation(roles).found);
      tuples_.push_back(tuple);
    });
    std::ranges::sort(terms_, {},
                      [](const WTerm& term) { return std::tie(term.x, term.cube, term.strides); });
  }

  // Adds terms that all have the same x to their W, with one matrix product.
  void AddTerms(std::span<const WTerm> terms, int set) {
    double* b = b_.data();
    for (const WTerm& term : terms) b = std::copy_n(term.pair + at_.B(set, 0), at_.B(1, 0), b);

    const double* a = panels_.Single(kA, terms[0].x) + at_.A(set, 0, 0);
    const int no = at_.no, m = no * no, n = no * static_cast<int>(terms.size()), k = at_.nv + no;
    const int row = static_cast<int>(at_.row) / at_.width;
    if constexpr (std::is_same_v<Number, Complex>) {
      constexpr Complex kOne = {1, 0}, kZero = {};
      cblas_zgemm(CblasColMajor, CblasTrans, CblasNoTrans, m, n, k, &kOne, a, row, b_.data(), row,
                  &kZero, product_.data(), m);
    } else {
      cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, m, n, k, 1, a, row, b_.data(), row, 0,
                  product_.data(), m);
    }

    const Number* from = product_.data();
    for (const auto& [x, pair, cube, strides] : terms) {
      for (int r = 0; r < no; ++r) {
        for (int q = 0; q < no; ++q) {
          Number* to = W(cube, set) + (q * strides[1] + r * strides[2]);
          for (int p = 0; p < no; ++p, to += strides[0]) *to = *to + *from++;
        }
      }
    }
  }

  const HostTensors& host_tensors_;
  const std::vector<Holes>& holes_;
  const Layout at_ = host_tensors_.layout();
  const Panels panels_ = host_tensors_.panels();
  const int64_t volume_ = at_.cube() / at_.width;
  const int64_t max_terms_;
  std::vector<Tuple> tuples_;
  std::vector<WTerm> terms_;
  std::vector<double> b_;
  std::vector<Number> product_, w_;
};

template <class Number>
class CpuCalculator final : public Calculator {
 public:
  CpuCalculator(std::shared_ptr<const HostTensors> host_tensors, hwy::ThreadPool& pool)
      : host_tensors_(std::move(host_tensors)), pool_(pool) {
    while (benches_.size() < pool.NumWorkers())
      benches_.emplace_back(*host_tensors_, holes_, side_);
  }

  BoxShape box_shape() const override { return {.side = side_}; }

  absl::Status Advance(Sweep& sweep) override {
    pool_.Run(0, benches_.size(), [&](uint64_t bench, size_t) {
      while (const auto box = sweep.Next()) sweep.Add(*box, benches_[bench].Compute(*box));
    });
    return absl::OkStatus();
  }

 private:
  const std::shared_ptr<const HostTensors> host_tensors_;
  const std::vector<Holes> holes_ = AllHoles(host_tensors_->layout().no);
  const int side_ = std::clamp(
      static_cast<int>(std::sqrt(kBoxFlops / host_tensors_->layout().flops())), 1, kMaxSide);
  hwy::ThreadPool& pool_;
  std::vector<BoxWorkspace<Number>> benches_;
};

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(const CpuContext& context) : pool_(context.pool) {}

  absl::StatusOr<std::unique_ptr<Calculator>> Load(std::shared_ptr<const HostTensors> host_tensors,
                                                   uint64_t /*device_bytes*/) override {
    if (host_tensors->layout().width == 2)
      return std::make_unique<CpuCalculator<Complex>>(std::move(host_tensors), pool_);
    return std::make_unique<CpuCalculator<double>>(std::move(host_tensors), pool_);
  }

 private:
  hwy::ThreadPool& pool_;
};

const CpuEngines::Add<CpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::triples::cpu
