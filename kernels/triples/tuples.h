// The tuples of virtuals: a <= b <= c, without a = b = c, numbered in lexicographic order.

#ifndef RANKMUX_KERNELS_TRIPLES_TUPLES_H_
#define RANKMUX_KERNELS_TRIPLES_TUPLES_H_

#include <algorithm>
#include <cstdint>

#include "kernels/backend/host_device.h"

namespace rankmux::triples {

struct Tuple {
  int a, b, c;
};

inline uint64_t NumTuples(uint64_t nv) { return nv * (nv + 1) * (nv + 2) / 6 - nv; }

// Returns the tuple with this number. NumTuples(nv) gives an end marker that follows all tuples.
inline Tuple TupleAt(int nv, uint64_t number) {
  for (int a = 0; a < nv; ++a) {
    ++number;  // For (a, a, a).
    for (int b = a; b < nv; ++b) {
      if (const uint64_t run = nv - b; number >= run) {
        number -= run;
      } else {
        return {a, b, b + static_cast<int>(number)};
      }
    }
  }
  return {nv - 1, nv - 1, nv};
}

// The virtuals [begin, end).
struct Span {
  int begin = 0, end = 0;

  RANKMUX_HOST_DEVICE int size() const { return std::max(0, end - begin); }
  RANKMUX_HOST_DEVICE bool Holds(int x) const { return x >= begin && x < end; }
  bool operator==(const Span&) const = default;
};

// The place of a virtual in its tuple.
enum Role : uint8_t { kA, kB, kC };

// The unit of work: those of the tuples [first, end) whose virtuals lie in three spans.
struct Box {
  // The values of c for which (a, b, c) is a tuple of the box.
  RANKMUX_HOST_DEVICE Span RunOfC(int a, int b) const {
    if (b < a || (a == first.a && b < first.b) || (a == end.a && b > end.b)) return {};
    Span run = {std::max(spans[kC].begin, a == b ? b + 1 : b), spans[kC].end};
    if (a == first.a && b == first.b) run.begin = std::max(run.begin, first.c);
    if (a == end.a && b == end.b) run.end = std::min(run.end, end.c);
    return run;
  }

  // The values of b for which (a, b, c) is a tuple of the box.
  RANKMUX_HOST_DEVICE Span RunOfB(int a, int c) const {
    if (c <= a) return {};
    Span run = {std::max(spans[kB].begin, a), std::min(spans[kB].end, c + 1)};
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
  uint64_t number = 0;  // The box's position in its Sweep.
  uint64_t tuples = 0;
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_TUPLES_H_
