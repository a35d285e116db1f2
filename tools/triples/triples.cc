// The verb `triples`.

#include <optional>
#include <stdexcept>

#include "absl/strings/str_format.h"
#include "node/job_step.h"
#include "tools/common/output.h"
#include "tools/common/verb.h"
#include "tools/triples/calculation.h"
#include "tools/triples/distributed/run.h"

namespace rankmux::tools {
namespace {

int Triples(const TriplesOptions& given) {
  const TriplesOptions options = Completed(given);
  const node::Task task = node::ThisTask();
  if (!options.distribute.empty()) return ComputeDistributed(options, task);
  if (task.count > 1 && task.index == 0 && !options.part) {
    PrintError(absl::StrFormat(
        "hint: each of these %d ranks computes the whole job; --distribute DIR divides it",
        task.count));
  }

  Calculation calculation(options);
  const Result result = calculation.Compute();
  try {
    result.Print(options);
  } catch (const std::runtime_error&) {
    calculation.Keep();
    throw;
  }
  calculation.Finish();
  return 0;
}

const VerbRegistration kVerb("triples", {"Compute (T) and (cT) from the files of atrip or cc4s",
                                         AddTriplesFlags, Triples});

}  // namespace
}  // namespace rankmux::tools
