#ifndef RANKMUX_SERVER_SESSION_STATISTICS_H_
#define RANKMUX_SERVER_SESSION_STATISTICS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "proto/rankmux.pb.h"
#include "server/scheduler/job.h"
#include "server/scheduler/session_object.h"
#include "server/scheduler/trace.h"

namespace rankmux::server {

// What the reply, the statistics and the trace need to know of a request, noted as it arrives.
struct RequestInfo {
  explicit RequestInfo(const v1::Request& request);

  uint64_t id;
  std::string_view kind;  // The name of its field in v1::Request.
  uint64_t bytes;         // In all its regions.
  Trace::Time arrival;
};

void AddTo(v1::Timing& timing, const Times& times);

// What each session and all together have done. Thread-safe.
class Statistics {
 public:
  // The trace may be null.
  explicit Statistics(Trace* trace) : trace_(trace) {}

  // Returns the session's number. `memory_use` may be called until Close.
  uint64_t Open(std::function<MemoryUse()> memory_use);
  void Close(uint64_t session);

  // `label` may hold any bytes. It is cut short and made printable.
  void Label(uint64_t session, std::string_view label);

  void Count(uint64_t session, const RequestInfo& request, const absl::Status& status,
             const Times& times);

  void Report(v1::StatusReply& reply) const;

 private:
  using Usages = std::map<std::string_view, v1::Usage>;

  struct Account {
    std::function<MemoryUse()> memory_use;
    std::string label;
    Usages usages;
  };

  Trace* const trace_;
  mutable Mutex mutex_;
  uint64_t last_session_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<uint64_t, Account> accounts_ ABSL_GUARDED_BY(mutex_);  // Of the open sessions.
  Usages totals_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_STATISTICS_H_
