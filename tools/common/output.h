#ifndef RANKMUX_TOOLS_COMMON_OUTPUT_H_
#define RANKMUX_TOOLS_COMMON_OUTPUT_H_

#include <string>
#include <string_view>
#include <vector>

#include "nlohmann/json.hpp"

namespace rankmux::tools {

// Replaces control characters, so that what users wrote cannot add lines or steer the terminal.
std::string Printable(std::string_view text);

// Rows of cells, the first being the heading.
using Table = std::vector<std::vector<std::string>>;

// Prints the first column flush left and the others flush right.
void Print(const Table& table);
void Print(const nlohmann::ordered_json& json);

// Throws if anything that was printed has not reached the standard output.
void FlushOutput();

// Prints "rankmux: MESSAGE" to stderr.
void PrintError(std::string_view message);

// The same in one write, so that the lines of several nodes do not mix.
void PrintErrors(const std::vector<std::string>& lines);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_OUTPUT_H_
