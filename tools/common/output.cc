#include "tools/common/output.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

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

void FlushOutput() {
  // A network file system may tell of a full disk only when a descriptor is closed.
  const bool flushed = std::fflush(stdout) == 0;
  const int copy = flushed ? dup(STDOUT_FILENO) : -1;
  if (!flushed || (copy >= 0 && close(copy) != 0))
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  if (std::ferror(stdout) != 0)
    throw std::runtime_error("cannot write the output: a part of it is lost");
}

void PrintError(std::string_view message) { PrintErrors({std::string(message)}); }

void PrintErrors(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines)
    absl::StrAppendFormat(&text, "rankmux: %s\n", Printable(line));
  std::fflush(stdout);
  std::fputs(text.c_str(), stderr);
}

}  // namespace rankmux::tools
