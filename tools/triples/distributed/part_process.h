#ifndef RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_PART_PROCESS_H_
#define RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_PART_PROCESS_H_

#include <sys/types.h>

#include <optional>

#include "tools/common/process.h"
#include "tools/triples/options.h"
#include "tools/triples/result.h"

namespace rankmux::tools {

// A child that computes `options.part` on the device of `options.daemon`, and keeps the result in
// its checkpoint. It ends with this object, or this process, which must have no other threads.
class PartProcess {
 public:
  explicit PartProcess(const TriplesOptions& options);
  ~PartProcess();
  PartProcess(const PartProcess&) = delete;
  PartProcess& operator=(const PartProcess&) = delete;

  // Empty while it runs. Throws what it has thrown.
  const std::optional<Result>& Poll();

 private:
  CapturedOutput report_;
  pid_t pid_ = 0;
  std::optional<Result> result_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_PART_PROCESS_H_
