#include "kernels/triples/sweep.h"

#include <algorithm>
#include <utility>

#include "base/rounding.h"

namespace rankmux::triples {

Sweep::Sweep(int nv, uint64_t first, uint64_t count, BoxShape shape,
             std::function<bool()> should_pause)
    : nv_(nv),
      shape_(shape),
      should_pause_(std::move(should_pause)),
      next_{.first = TupleAt(nv, first), .end = TupleAt(nv, first + count)},
      tuples_left_(count) {
  StartLayer(next_.first.a);
}

// Starts the boxes whose range of a begins at `a`. These layers are made about equally deep, since
// a thin one would move as much data for fewer tuples.
void Sweep::StartLayer(int a) {
  const int left = std::max(1, next_.end.a + 1 - a);
  const int depth = left / DivideRoundingUp(left, shape_.depth);
  const int b = depth == 1 && a == next_.first.a ? next_.first.b : a;
  next_.spans[kA] = {a, a + depth};
  next_.spans[kB] = next_.spans[kC] = {b, std::min(nv_, b + shape_.side)};
}

void Sweep::Step() {
  const auto after = [&](Span span) {
    return Span{span.end, std::min(nv_, span.end + shape_.side)};
  };
  auto& [a, b, c] = next_.spans;
  if (c.end < nv_) {
    c = after(c);
  } else if (b.end < nv_) {
    b = c = after(b);
  } else {
    StartLayer(a.end);
  }
}

std::optional<Box> Sweep::Next() {
  if (should_pause_()) return std::nullopt;
  const MutexLock lock(mutex_);
  while (tuples_left_ > 0) {
    Box box = next_;
    Step();
    box.ForEachTuple([&](Tuple) { ++box.tuples; });
    if (box.tuples == 0) continue;
    tuples_left_ -= box.tuples;
    ++next_.number;
    return box;
  }
  return std::nullopt;
}

void Sweep::Add(const Box& box, const Energies& energies) {
  const MutexLock lock(mutex_);
  tuples_done_ += box.tuples;
  early_.emplace(box.number, energies);
  for (; const auto node = early_.extract(boxes_added_); ++boxes_added_) {
    energies_.t += node.mapped().t;
    energies_.ct += node.mapped().ct;
  }
}

uint64_t Sweep::tuples_done() const {
  const MutexLock lock(mutex_);
  return tuples_done_;
}

Energies Sweep::energies() const {
  const MutexLock lock(mutex_);
  return energies_;
}

}  // namespace rankmux::triples
