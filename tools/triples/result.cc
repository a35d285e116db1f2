#include "tools/triples/result.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "tools/common/bad_input.h"
#include "tools/common/output.h"

namespace rankmux::tools {

void Result::Append(const Result& next) {
  if (next.inputs != inputs) throw BadInput("the ranks have read different tensors");
  if (next.first_tuple != first_tuple + tuples)
    throw BadInput("the ranks were given different values of --max-iterations");
  tuples += next.tuples;
  resumed_tuples += next.resumed_tuples;
  energy += next.energy;
  energy_ct += next.energy_ct;
  seconds = std::max(seconds, next.seconds);
  streamed = streamed || next.streamed;
}

void Result::Print(const TriplesOptions& options) const {
  const TriplesSize& job = options.job;
  const bool is_partial = tuples < job.tuples();
  if (options.json) {
    const double flops = job.flops_per_tuple() * static_cast<double>(tuples - resumed_tuples);
    tools::Print(nlohmann::ordered_json{
        {"energy", energy},
        {"energy_ct", job.with_ct ? nlohmann::json(energy_ct) : nlohmann::json()},
        {"partial", is_partial},
        {"first_tuple", first_tuple},
        {"tuples", tuples},
        {"total_tuples", job.tuples()},
        {"resumed_tuples", resumed_tuples},
        {"seconds", seconds},
        {"tflops", flops > 0 ? 1e-12 * flops / seconds : 0},
        {"streamed", streamed},
        {"backend", backend},
        {"device", device}});
  } else {
    const std::string label =
        is_partial ? absl::StrFormat(" (partial, %d of %d tuples)", tuples, job.tuples()) : "";
    absl::PrintF("Energy: %#.15g%s\n", energy, label);
    if (job.with_ct) absl::PrintF("Energy (cT): %#.15g%s\n", energy_ct, label);
  }
  FlushOutput();
}

}  // namespace rankmux::tools
