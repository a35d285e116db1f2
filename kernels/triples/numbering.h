// Tuples are numbered from zero: case by case, and within a case in lexicographic order.

#ifndef RANKMUX_KERNELS_TRIPLES_NUMBERING_H_
#define RANKMUX_KERNELS_TRIPLES_NUMBERING_H_

#include <cstdint>
#include <vector>

#include "kernels/triples/layout.h"
#include "kernels/triples/tuples.h"

namespace rankmux::triples {

// Consecutive tuples.
struct Range {
  uint64_t first = 0, count = 0;
};

// The cases of a job, in their order. One that has too few holes for a triple is left out.
std::vector<SpinCase> SpinCasesOf(const Layout& layout);

uint64_t NumTuples(const Layout& layout, const SpinCase& spin_case);
uint64_t NumTuples(const Layout& layout);

// The floating-point operations of one tuple's products.
double FlopsPerTuple(const Layout& layout, const SpinCase& spin_case);

// The tuples of a range that belong to one case: from `first`, and before `end`.
struct Stretch {
  SpinCase spin_case;
  Tuple first, end;
  uint64_t count;
};

// None is empty.
std::vector<Stretch> StretchesOf(const Layout& layout, Range range);

// Cuts a range into consecutive parts of equal work, and returns one.
Range PartOf(const Layout& layout, Range range, uint64_t part, uint64_t parts);

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_NUMBERING_H_
