#ifndef RANKMUX_BASE_STREAMING_COPY_H_
#define RANKMUX_BASE_STREAMING_COPY_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace rankmux {

// Makes the copies of one thread, which are done when it is destroyed. If they are too many for the
// cache, they go past it. That saves reading the target, which is a third of the traffic. memcpy
// does so only for a single copy of many megabytes.
class StreamingCopy {
 public:
  explicit StreamingCopy(size_t total_bytes) : streams_(total_bytes >= kLeastBytes) {}
  StreamingCopy(const StreamingCopy&) = delete;
  StreamingCopy& operator=(const StreamingCopy&) = delete;

  ~StreamingCopy() {
#ifdef __SSE2__
    if (streams_) _mm_sfence();
#endif
  }

  void operator()(std::span<const double> from, double* to) const {
#ifdef __SSE2__
    constexpr size_t kLine = 8;  // Doubles.
    if (streams_ && from.size() >= 8 * kLine) {
      size_t i = 0;
      for (; reinterpret_cast<uintptr_t>(to + i) / sizeof(double) % kLine != 0; ++i)
        to[i] = from[i];
      for (const size_t end = i + (from.size() - i) / kLine * kLine; i < end; i += 2)
        _mm_stream_pd(to + i, _mm_loadu_pd(&from[i]));
      from = from.subspan(i);
      to += i;
    }
#endif
    std::ranges::copy(from, to);
  }

 private:
  static constexpr size_t kLeastBytes = 1 << 20;

  const bool streams_;
};

}  // namespace rankmux

#endif  // RANKMUX_BASE_STREAMING_COPY_H_
