#include "tools/run/summary.h"

#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "node/device_list.h"
#include "tools/common/output.h"

namespace rankmux::tools {

void RunSummary::Summarize() const {
  std::map<std::string, std::set<std::string>> ids_by_name;
  for (const auto& device : node::ReadDeviceLists(file_.file()))
    ids_by_name[device.name].insert(device.id);
  const auto describe = [](std::string* out, const auto& kind) {
    const auto& [name, ids] = kind;
    *out += ids.size() > 1 ? absl::StrFormat("%d x %s", ids.size(), name) : name;
  };
  const std::string dbm = counts_.dbm_flops == 0
                              ? ""
                              : absl::StrFormat("; took %.0f%% of DBM's %.3g Gflop",
                                                100 * counts_.dbm_flops_served / counts_.dbm_flops,
                                                1e-9 * counts_.dbm_flops);
  PrintError(absl::StrFormat(
      "served %d calls on %s (summed over ranks: %.2f s in queue, %.2f s in transfer, %.2f s in "
      "kernels); %d left to the CPU%s",
      counts_.served.load(),
      ids_by_name.empty() ? "no device" : absl::StrJoin(ids_by_name, " and ", describe),
      counts_.queue_seconds.load(), counts_.transfer_seconds.load(), counts_.kernel_seconds.load(),
      counts_.left_to_cpu.load(), dbm));
}

}  // namespace rankmux::tools
