#ifndef RANKMUX_SERVER_SCHEDULER_TRACE_H_
#define RANKMUX_SERVER_SCHEDULER_TRACE_H_

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/mutex.h"

namespace rankmux::server {

// A timeline in the JSON format of Chrome's tracer, which Perfetto opens even if it is cut short.
// The workers are the threads of process 0, and each session is a process. Thread-safe.
class Trace {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static absl::StatusOr<std::unique_ptr<Trace>> Create(const std::string& path);
  explicit Trace(FILE* file);
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  // Gives a session's process the label that its client has chosen.
  void Name(uint64_t session, std::string_view label);

  // Each adds an interval from `begin` until now. `kind` must need no quoting in JSON.
  void AddLaunch(int worker, std::string_view kind, size_t requests, Time begin);
  void AddRequest(uint64_t session, std::string_view kind, int code, Time begin);

 private:
  double Microseconds(Time time) const;

  const Time start_ = std::chrono::steady_clock::now();
  Mutex mutex_;
  FILE* const file_ ABSL_PT_GUARDED_BY(mutex_);
  uint64_t requests_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SCHEDULER_TRACE_H_
