#ifndef RANKMUX_BASE_IN_PARALLEL_H_
#define RANKMUX_BASE_IN_PARALLEL_H_

#include <algorithm>
#include <cstdint>
#include <future>
#include <thread>
#include <vector>

namespace rankmux {

// How many threads are worth starting to move so many bytes: one for every 2 MiB, up to 16.
inline int64_t ThreadsFor(uint64_t bytes) {
  static const uint64_t most = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  return static_cast<int64_t>(std::min(1 + (bytes >> 21), most));
}

// Cuts [0, count) into ThreadsFor(bytes) pieces, and calls f(begin, end) on each in a thread of its
// own. For host work that runs outside a back end's thread pool.
template <class F>
void InParallel(int64_t count, uint64_t bytes, F f) {
  const int64_t pieces = ThreadsFor(bytes);
  std::vector<std::future<void>> others;
  for (int64_t i = 1; i < pieces; ++i) {
    others.push_back(std::async(f, count * i / pieces, count * (i + 1) / pieces));
  }
  f(0, count / pieces);
  for (std::future<void>& other : others) other.get();
}

}  // namespace rankmux

#endif  // RANKMUX_BASE_IN_PARALLEL_H_
