#ifndef RANKMUX_SERVER_TRACE_H_
#define RANKMUX_SERVER_TRACE_H_

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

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

  void Name(uint64_t session, std::string_view label);

  // Both end now. `kind` needs no quoting.
  void AddLaunch(int worker, std::string_view kind, size_t requests, Time begin);
  void AddRequest(uint64_t session, std::string_view kind, int code, Time begin);

 private:
  double Microseconds(Time time) const;

  FILE* const file_;
  const Time start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  uint64_t requests_ = 0;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_TRACE_H_
