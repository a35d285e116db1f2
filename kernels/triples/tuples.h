// The tuples of virtuals (a, b, c), and the boxes in which they are computed.

#ifndef RANKMUX_KERNELS_TRIPLES_TUPLES_H_
#define RANKMUX_KERNELS_TRIPLES_TUPLES_H_

#include <algorithm>
#include <cstdint>

#include "kernels/backend/host_device.h"

namespace rankmux::triples {

struct Tuple {
  int a, b, c;
};

// The place of a virtual in its tuple. The holes i, j and k have the same roles and spins.
enum Role : uint8_t { kA, kB, kC };

enum class Spins : uint8_t {
  kSummed,  // A closed shell:            a <= b <= c, without a = b = c.
  kAlike,   // All three have one spin:   a < b < c.
  kMixed,   // The spin of a is the other: b < c.
};

// The tuples that have certain spins. A closed shell has one such case, and an open one up to four.
// Spin 0 is alpha, and also that of a closed shell.
struct SpinCase {
  RANKMUX_HOST_DEVICE int SpinOf(Role role) const { return role == kA ? spin_of_a : spin_of_bc; }
  RANKMUX_HOST_DEVICE int FirstB(int a) const {
    return spins == Spins::kSummed ? a : spins == Spins::kAlike ? a + 1 : 0;
  }
  RANKMUX_HOST_DEVICE int FirstC(int a, int b) const {
    return spins == Spins::kSummed && a < b ? b : b + 1;
  }

  Spins spins = Spins::kSummed;
  int spin_of_a = 0, spin_of_bc = 0;
};

// The virtuals [begin, end).
struct Span {
  int begin = 0, end = 0;

  RANKMUX_HOST_DEVICE int size() const { return std::max(0, end - begin); }
  RANKMUX_HOST_DEVICE bool Holds(int x) const { return x >= begin && x < end; }
  bool operator==(const Span&) const = default;
};

// The unit of work: those of the tuples [first, end) whose virtuals lie in three spans.
struct Box {
  // The values of c for which (a, b, c) is a tuple of the box.
  RANKMUX_HOST_DEVICE Span RunOfC(int a, int b) const {
    if (b < spin_case.FirstB(a) || (a == first.a && b < first.b) || (a == end.a && b > end.b))
      return {};
    Span run = {std::max(spans[kC].begin, spin_case.FirstC(a, b)), spans[kC].end};
    if (a == first.a && b == first.b) run.begin = std::max(run.begin, first.c);
    if (a == end.a && b == end.b) run.end = std::min(run.end, end.c);
    return run;
  }

  // The values of b for which (a, b, c) is a tuple of the box.
  RANKMUX_HOST_DEVICE Span RunOfB(int a, int c) const {
    Span run = {std::max(spans[kB].begin, spin_case.FirstB(a)),
                std::min(spans[kB].end, spin_case.FirstC(a, c) == c ? c + 1 : c)};
    if (a == first.a) run.begin = std::max(run.begin, c < first.c ? first.b + 1 : first.b);
    if (a == end.a) run.end = std::min(run.end, c < end.c ? end.b + 1 : end.b);
    return run;
  }

  template <class F>
  void ForEachTuple(F f) const {
    for (int a = spans[kA].begin; a < spans[kA].end; ++a) {
      for (int b = spans[kB].begin; b < spans[kB].end; ++b) {
        const Span run = RunOfC(a, b);
        for (int c = run.begin; c < run.end; ++c) f(Tuple{a, b, c});
      }
    }
  }

  Span spans[3];  // By role. spans[kA] lies within [first.a, end.a].
  Tuple first, end;
  SpinCase spin_case;
  uint64_t number = 0;  // The box's position in its Sweep.
  uint64_t tuples = 0;
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_TUPLES_H_
