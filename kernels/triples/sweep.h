#ifndef RANKMUX_KERNELS_TRIPLES_SWEEP_H_
#define RANKMUX_KERNELS_TRIPLES_SWEEP_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "base/mutex.h"
#include "kernels/triples/numbering.h"

namespace rankmux::triples {

// Sums of energies. They have more precision than their terms, so that the shape of the boxes
// hardly ever changes a bit of the result.
struct Energies {
  long double t = 0, ct = 0;
};

// The most virtuals that a box spans.
struct BoxShape {
  int depth = 1;  // In a.
  int side = 1;   // In b and in c.
};

// Hands out a range of tuples box by box, c fastest, and adds up the energies of the boxes in that
// order, no matter which is finished first. Thread-safe.
class Sweep {
 public:
  // While should_pause() holds, no box is handed out.
  Sweep(const Layout& layout, Range range, BoxShape shape, std::function<bool()> should_pause);

  // Returns the next box, which has at least one tuple, or nothing during a pause or at the end.
  std::optional<Box> Next();

  // Reports the energies of a box. Call it once for each box that Next has returned.
  void Add(const Box& box, const Energies& energies);

  uint64_t tuples_done() const;
  Energies energies() const;

 private:
  bool StartStretch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Span SideFrom(int begin) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void StartLayer(int a) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Step() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Layout layout_;
  const std::vector<Stretch> stretches_;
  const BoxShape shape_;
  const std::function<bool()> should_pause_;

  mutable Mutex mutex_;
  size_t stretches_started_ ABSL_GUARDED_BY(mutex_) = 0;
  Box next_ ABSL_GUARDED_BY(mutex_) = {};
  uint64_t tuples_left_ ABSL_GUARDED_BY(mutex_) = 0;  // In this stretch.
  uint64_t tuples_done_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t boxes_added_ ABSL_GUARDED_BY(mutex_) = 0;
  // By Box::number: energies that wait for an earlier box to be added.
  std::map<uint64_t, Energies> early_ ABSL_GUARDED_BY(mutex_);
  Energies energies_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_SWEEP_H_
