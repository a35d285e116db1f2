#include "absl/strings/str_format.h"
#include "tools/operator_calls.h"
#include "tools/output.h"
#include "tools/verbs.h"

namespace rankmux::tools {

int Status(const Options& options) {
  const nlohmann::ordered_json status = QueryStatus("");
  if (options.json) {
    Print(status);
    return 0;
  }
  for (const auto& [key, value] : status.items()) {
    absl::PrintF("%-13s %s\n", key, value.is_string() ? value.get<std::string>() : value.dump());
  }
  return 0;
}

}  // namespace rankmux::tools
