#ifndef RANKMUX_SERVER_STATISTICS_H_
#define RANKMUX_SERVER_STATISTICS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "proto/rankmux.pb.h"
#include "server/held.h"
#include "server/scheduler.h"
#include "server/trace.h"

namespace rankmux::server {

// What is counted of a request, taken as it arrives.
struct Receipt {
  explicit Receipt(const v1::Request& request);

  uint64_t id;
  std::string_view kind;
  uint64_t bytes;
  Trace::Time arrival;
};

void AddTo(v1::Timing& timing, const Times& times);

// What each session and all together have done. Thread-safe.
class Statistics {
 public:
  // The trace may be null.
  explicit Statistics(Trace* trace) : trace_(trace) {}

  // Returns the session's number. `footprint` may be called until Close.
  uint64_t Open(std::function<Footprint()> footprint);
  void Close(uint64_t session);

  // Takes any bytes.
  void Label(uint64_t session, std::string_view label);

  void Count(uint64_t session, const Receipt& receipt, const absl::Status& status,
             const Times& times);

  void Report(v1::StatusReply& reply) const;

 private:
  using Usages = std::map<std::string_view, v1::Usage>;

  struct Account {
    std::function<Footprint()> footprint;
    std::string label;
    Usages usages;
  };

  Trace* const trace_;
  mutable std::mutex mutex_;
  uint64_t last_session_ = 0;
  std::map<uint64_t, Account> accounts_;
  Usages totals_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_STATISTICS_H_
