#include "tools/run_ledger.h"

#include <fstream>
#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/output.h"

namespace rankmux::tools {

void RunLedger::AddDevice(const std::string& id, const std::string& name) const {
  std::ofstream(path(), std::ios::app) << id + " " + name + "\n";
}

void RunLedger::Summarize() const {
  std::map<std::string, std::set<std::string>> ids_by_name;
  std::ifstream file(path());
  file.seekg(sizeof(wire::Ledger));
  for (std::string id, name; file >> id >> std::ws && std::getline(file, name);) {
    ids_by_name[name].insert(id);
  }
  const auto describe = [](std::string* out, const auto& kind) {
    const auto& [name, ids] = kind;
    *out += ids.size() > 1 ? absl::StrFormat("%d x %s", ids.size(), name) : name;
  };
  Complain(absl::StrFormat(
      "served %d calls on %s (summed over ranks: %.2f s in queue, %.2f s in transfer, %.2f s in "
      "kernels); %d left to the CPU",
      counts_.served.load(),
      ids_by_name.empty() ? "no device" : absl::StrJoin(ids_by_name, " and ", describe),
      counts_.queue_seconds.load(), counts_.transfer_seconds.load(), counts_.kernel_seconds.load(),
      counts_.left_to_cpu.load()));
}

}  // namespace rankmux::tools
