#include "kernels/triples/sweep.h"

#include <algorithm>
#include <utility>

#include "base/rounding.h"

namespace rankmux::triples {

Sweep::Sweep(const Layout& layout, Range range, BoxShape shape, std::function<bool()> should_pause)
    : layout_(layout),
      stretches_(StretchesOf(layout, range)),
      shape_(shape),
      should_pause_(std::move(should_pause)) {}

bool Sweep::StartStretch() {
  if (stretches_started_ == stretches_.size()) return false;
  const Stretch& stretch = stretches_[stretches_started_++];
  next_.spin_case = stretch.spin_case;
  next_.first = stretch.first;
  next_.end = stretch.end;
  tuples_left_ = stretch.count;
  StartLayer(stretch.first.a);
  return true;
}

Span Sweep::SideFrom(int begin) const {
  return {begin, std::min(layout_.nv[next_.spin_case.spin_of_bc], begin + shape_.side)};
}

// Starts the boxes whose range of a begins at `a`. These layers are made about equally deep, since
// a thin one would move as much data for fewer tuples.
void Sweep::StartLayer(int a) {
  const int left = std::max(1, next_.end.a + 1 - a);
  const int depth = left / DivideRoundingUp(left, shape_.depth);
  next_.spans[kA] = {a, a + depth};
  next_.spans[kB] = next_.spans[kC] =
      SideFrom(depth == 1 && a == next_.first.a ? next_.first.b : next_.spin_case.FirstB(a));
}

void Sweep::Step() {
  auto& [a, b, c] = next_.spans;
  if (SideFrom(c.end).size() > 0) {
    c = SideFrom(c.end);
  } else if (SideFrom(b.end).size() > 0) {
    b = c = SideFrom(b.end);
  } else {
    StartLayer(a.end);
  }
}

std::optional<Box> Sweep::Next() {
  if (should_pause_()) return std::nullopt;
  const MutexLock lock(mutex_);
  while (tuples_left_ > 0 || StartStretch()) {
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
