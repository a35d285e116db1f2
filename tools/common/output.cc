#include "tools/common/output.h"

#include <algorithm>
#include <cstdio>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace rankmux::tools {
std::string Printable(std::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(printable, absl::ascii_iscntrl, '?');
  return printable;
}

void Print(const Table& table) {
  std::vector<int> widths(table.front().size());
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
    }
  }
  for (const auto& row : table) {
    absl::PrintF("%-*s", widths[0], Printable(row[0]));
    for (size_t i = 1; i < row.size(); ++i) absl::PrintF("  %*s", widths[i], Printable(row[i]));
    absl::PrintF("\n");
  }
}

void Print(const nlohmann::ordered_json& json) {
  absl::PrintF("%s\n", json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

void PrintError(std::string_view message) {
  std::fflush(stdout);
  absl::FPrintF(stderr, "rankmux: %s\n", Printable(message));
}

}  // namespace rankmux::tools
