#ifndef RANKMUX_KERNELS_TRIPLES_SWEEP_H_
#define RANKMUX_KERNELS_TRIPLES_SWEEP_H_

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "kernels/triples/tuples.h"

namespace rankmux::triples {

// Wider than the terms, so that the shape of the boxes hardly ever changes a bit of the result.
struct Energies {
  long double t = 0, ct = 0;
};

// The most virtuals that a box spans.
struct BoxShape {
  int depth = 1;  // In a.
  int side = 1;   // In b and in c.
};

// Hands out a range of tuples box by box, c fastest, and adds up their energies in that order,
// whichever is done first. Thread-safe.
class Sweep {
 public:
  // While should_pause() holds, no box is handed out.
  Sweep(int nv, uint64_t first, uint64_t count, BoxShape shape, std::function<bool()> should_pause);

  // A box with some tuples, or none at a pause or the end.
  std::optional<Box> Next();

  // Once for each box.
  void Add(const Box& box, const Energies& energies);

  uint64_t tuples_done() const;
  Energies energies() const;

 private:
  // Both need the mutex.
  void StartLayer(int a);
  void Step();

  const int nv_;
  const BoxShape shape_;
  const std::function<bool()> should_pause_;

  mutable std::mutex mutex_;
  Box next_;
  uint64_t tuples_left_, tuples_done_ = 0;
  uint64_t boxes_added_ = 0;
  std::map<uint64_t, Energies> early_;
  Energies energies_;
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_SWEEP_H_
