#ifndef RANKMUX_TOOLS_TRIPLES_PROGRESS_H_
#define RANKMUX_TOOLS_TRIPLES_PROGRESS_H_

#include <cstdint>

#include "tools/triples/options.h"

namespace rankmux::tools {

// Shows on stderr how far a job is, with its rate and the time left: as a bar on a terminal, and as
// plain lines in a log.
class ProgressReport {
 public:
  // For the tuples from `first` to `end`.
  ProgressReport(const TriplesOptions& options, uint64_t first, uint64_t end);
  ~ProgressReport();
  ProgressReport(const ProgressReport&) = delete;
  ProgressReport& operator=(const ProgressReport&) = delete;

  void Update(uint64_t done);

  double seconds() const;
  double Teraflops(uint64_t done) const;

 private:
  const double flops_per_tuple_;
  const uint64_t first_, end_;
  const double step_;  // The tuples between two lines, or zero for none.
  const bool on_terminal_;
  const double start_;
  uint64_t shown_;
  double shown_at_ = 0;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_PROGRESS_H_
