#ifndef RANKMUX_TOOLS_RUN_LEDGER_H_
#define RANKMUX_TOOLS_RUN_LEDGER_H_

#include <string>

#include "proto/job_directory.h"
#include "proto/ledger.h"

namespace rankmux::tools {

// A launcher's part in the node's ledger. The last one to leave prints the summary.
class RunLedger {
 public:
  wire::Ledger& counts() const { return counts_; }
  const wire::MeetingPoint& file() const { return file_; }

  void Leave() {
    file_.Leave([this] { Summarize(); });
  }

 private:
  void Summarize() const;

  wire::MeetingPoint file_{"", wire::Ledger::kFile};
  wire::Ledger& counts_ = wire::Ledger::Map(file_.path());
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_RUN_LEDGER_H_
