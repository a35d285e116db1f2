#include "kernels/triples/cpu/box_workspace.h"

#include <cblas.h>

#include <algorithm>
#include <tuple>
#include <type_traits>

namespace rankmux::triples::cpu {
namespace {

// Each row of `a` and of `b` has `length` elements, and begins `row` doubles after the last.
template <class Number>
void Multiply(const double* a, int m, const double* b, int n, int length, int row,
              Number* product) {
  if constexpr (std::is_same_v<Number, Complex>) {
    constexpr Complex kOne = {1, 0}, kZero = {};
    cblas_zgemm(CblasColMajor, CblasTrans, CblasNoTrans, m, n, length, &kOne, a, row / 2, b,
                row / 2, &kZero, product, m);
  } else {
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, m, n, length, 1, a, row, b, row, 0,
                product, m);
  }
}

}  // namespace

template <class Number>
BoxWorkspace<Number>::BoxWorkspace(const HostTensors& host_tensors, BoxShape shape)
    : host_tensors_(host_tensors),
      at_(host_tensors.layout()),
      no_(std::max(at_.no[0], at_.no[1])),
      volume_(int64_t{no_} * no_ * no_),
      max_terms_(int64_t{2} * shape.side),
      a_(at_.is_open ? std::max(at_.row(0), at_.row(1)) * no_ * no_ / 2 : 0),
      b_(max_terms_ * no_ * std::max(at_.row(0), at_.row(1))),
      product_(max_terms_ * volume_),
      x_(volume_ * at_.sets * shape.side * shape.side) {
  if (at_.is_fitted()) fitted_.emplace(at_, shape);
  tuples_.reserve(size_t{1} * shape.side * shape.side);
  terms_.reserve(6 * tuples_.capacity());
}

template <class Number>
Energies BoxWorkspace<Number>::Compute(const Box& box, std::span<const Holes> holes) {
  panels_ = host_tensors_.PanelsIn(host_tensors_.storage().data(), box.spin_case);
  if (fitted_) fitted_->Build(box, panels_);
  Energies energies;
  Box plane = box;
  for (int a = box.spans[kA].begin; a < box.spans[kA].end; ++a) {
    plane.spans[kA] = {a, a + 1};
    ListTerms(plane);
    std::fill_n(x_.begin(), tuples_.size() * at_.sets * volume_, Number());
    for (auto first = terms_.begin(), last = first; first != terms_.end(); first = last) {
      while (last != terms_.end() && last->x == first->x && last->spins == first->spins &&
             last - first < max_terms_)
        ++last;
      for (int set = 0; set < at_.sets; ++set) AddTerms({first, last}, set);
    }
    const Spins spins = box.spin_case.spins;
    if (spins == Spins::kSummed) AddEnergies<Spins::kSummed>(box.spin_case, holes, energies);
    if (spins == Spins::kAlike) AddEnergies<Spins::kAlike>(box.spin_case, holes, energies);
    if (spins == Spins::kMixed) AddEnergies<Spins::kMixed>(box.spin_case, holes, energies);
  }
  return energies;
}

template <class Number>
void BoxWorkspace<Number>::ListTerms(const Box& plane) {
  tuples_.clear();
  terms_.clear();
  plane.ForEachTuple([&](Tuple tuple) {
    const std::array virtuals = {tuple.a, tuple.b, tuple.c}, strides = {1, no_, no_ * no_};
    std::array roles = {kA, kB, kC};
    do {
      const auto [x, y, z] = roles;
      const std::array spins = {plane.spin_case.SpinOf(x), plane.spin_case.SpinOf(y),
                                plane.spin_case.SpinOf(z)};
      if (at_.IsAntisymmetric(spins[1], spins[2]) && y > z) continue;
      terms_.push_back({virtuals[x],
                        spins,
                        static_cast<int>(tuples_.size()),
                        {strides[x], strides[y], strides[z]},
                        panels_.Single(x, virtuals[x]),
                        panels_.Pair(y, virtuals[y], z, virtuals[z])});
    } while (std::ranges::next_permutation(roles).found);
    tuples_.push_back(tuple);
  });
  std::ranges::sort(terms_, {}, [](const Term& term) {
    return std::tie(term.x, term.spins, term.cube, term.strides);
  });
}

// Adds terms that all have the same A_x to their X, with one matrix product.
template <class Number>
void BoxWorkspace<Number>::AddTerms(std::span<const Term> terms, int set) {
  const auto [of_p, of_q, of_r] = terms[0].spins;
  const int ps = at_.no[of_p], qs = at_.no[of_q], rs = at_.no[of_r];
  const int64_t row = at_.row(of_q);
  double* b = b_.data();
  for (const Term& term : terms)
    b = std::copy_n(term.pair + at_.B(of_q, of_r, set, 0), rs * row, b);

  const bool is_triangular = at_.IsAntisymmetric(of_p, of_q);
  const double* a = terms[0].single + at_.A(of_p, of_q, set, 0, 0);
  if (is_triangular) {
    double* packed = a_.data();
    for (int q = 0; q < qs; ++q) packed = std::copy_n(a + row * ps * q, row * q, packed);
    a = a_.data();
  }
  Multiply(a, is_triangular ? qs * (qs - 1) / 2 : ps * qs, b_.data(),
           rs * static_cast<int>(terms.size()), at_.nv[of_q] + qs, static_cast<int>(row),
           product_.data());

  const Number* from = product_.data();
  for (const Term& term : terms) {
    for (int n = 0; n < rs * qs; ++n) {
      const int q = n % qs, end = is_triangular ? q : ps;
      Number* to = X(term.cube, set) + (q * term.strides[1] + n / qs * term.strides[2]);
      for (int p = 0; p < end; ++p, to += term.strides[0]) *to = *to + *from++;
    }
  }
}

template <class Number>
template <Spins kSpins>
void BoxWorkspace<Number>::AddEnergies(const SpinCase& spin_case, std::span<const Holes> holes,
                                       Energies& energies) {
  for (int cube = 0; cube < std::ssize(tuples_); ++cube) {
    const auto x = [first = X(cube, 0), this](int set, int i, int j, int k) {
      return first[set * volume_ + (i + no_ * (j + no_ * k))];
    };
    TupleEnergy<Number, kSpins> energy(at_, spin_case, panels_, tuples_[cube],
                                       host_tensors_.ei().data());
    for (const Holes& each : holes) energy.Add(each, x, at_.sets == 2);
    energies.t += energy.t;
    energies.ct += energy.ct;
  }
}

template class BoxWorkspace<double>;
template class BoxWorkspace<Complex>;

}  // namespace rankmux::triples::cpu
