#include "kernels/triples/numbering.h"

#include <algorithm>
#include <cmath>

namespace rankmux::triples {
namespace {

uint64_t TuplesWith(const Layout& layout, const SpinCase& spin_case, int a) {
  const uint64_t bs = std::max(0, layout.nv[spin_case.spin_of_bc] - spin_case.FirstB(a));
  return spin_case.spins == Spins::kSummed ? bs * (bs + 1) / 2 - 1 : bs * (bs - 1) / 2;
}

// The tuple with this number in its case. One past the last gives an end marker, which is no tuple.
Tuple TupleAt(const Layout& layout, const SpinCase& spin_case, uint64_t number) {
  const int nv = layout.nv[spin_case.spin_of_bc], last_a = layout.nv[spin_case.spin_of_a] - 1;
  int a = 0;
  for (; a < last_a && number >= TuplesWith(layout, spin_case, a); ++a)
    number -= TuplesWith(layout, spin_case, a);
  for (int b = spin_case.FirstB(a); b < nv; ++b) {
    const uint64_t run = nv - spin_case.FirstC(a, b);
    if (number < run) return {a, b, spin_case.FirstC(a, b) + static_cast<int>(number)};
    number -= run;
  }
  return {last_a, nv - 1, nv};
}

}  // namespace

std::vector<SpinCase> SpinCasesOf(const Layout& layout) {
  if (!layout.is_open) return {SpinCase()};
  std::vector<SpinCase> cases;
  for (const int spin : {0, 1}) {
    if (layout.no[spin] >= 3) cases.push_back({Spins::kAlike, spin, spin});
    if (layout.no[spin] >= 2 && layout.no[1 - spin] >= 1)
      cases.push_back({Spins::kMixed, 1 - spin, spin});
  }
  return cases;
}

uint64_t NumTuples(const Layout& layout, const SpinCase& spin_case) {
  uint64_t sum = 0;
  for (int a = 0; a < layout.nv[spin_case.spin_of_a]; ++a) sum += TuplesWith(layout, spin_case, a);
  return sum;
}

uint64_t NumTuples(const Layout& layout) {
  uint64_t sum = 0;
  for (const SpinCase& spin_case : SpinCasesOf(layout)) sum += NumTuples(layout, spin_case);
  return sum;
}

double FlopsPerTuple(const Layout& layout, const SpinCase& spin_case) {
  const auto [spins, of_a, of_bc] = spin_case;
  const double holes = 1.0 * layout.no[of_a] * layout.no[of_bc] * layout.no[of_bc];
  const int terms = spins == Spins::kSummed  ? 12 * layout.terms(0)
                    : spins == Spins::kAlike ? 3 * layout.terms(of_a)
                                             : 4 * (layout.terms(of_a) + layout.terms(of_bc));
  return holes * terms * layout.width * layout.sets;
}

std::vector<Stretch> StretchesOf(const Layout& layout, Range range) {
  std::vector<Stretch> stretches;
  for (const SpinCase& spin_case : SpinCasesOf(layout)) {
    const uint64_t all = NumTuples(layout, spin_case), skipped = std::min(all, range.first);
    const uint64_t count = std::min(all - skipped, range.count);
    if (count > 0) {
      stretches.push_back({spin_case, TupleAt(layout, spin_case, skipped),
                           TupleAt(layout, spin_case, skipped + count), count});
    }
    range = {range.first - skipped, range.count - count};
  }
  return stretches;
}

Range PartOf(const Layout& layout, Range range, uint64_t part, uint64_t parts) {
  const std::vector<Stretch> stretches = StretchesOf(layout, range);
  long double all_flops = 0;
  for (const Stretch& stretch : stretches)
    all_flops += static_cast<long double>(stretch.count) * FlopsPerTuple(layout, stretch.spin_case);

  const auto tuples_before = [&](uint64_t n) {
    if (stretches.size() <= 1 || n == parts)
      return n * (range.count / parts) + std::min(n, range.count % parts);
    uint64_t tuples = 0;
    long double flops = all_flops * n / parts;
    for (const Stretch& stretch : stretches) {
      const long double each = FlopsPerTuple(layout, stretch.spin_case);
      tuples += static_cast<uint64_t>(std::clamp<long double>(flops / each, 0, stretch.count));
      flops -= each * stretch.count;
    }
    return tuples;
  };
  return {range.first + tuples_before(part), tuples_before(part + 1) - tuples_before(part)};
}

}  // namespace rankmux::triples
