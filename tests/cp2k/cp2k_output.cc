#include "tests/cp2k/cp2k_output.h"

#include <cmath>
#include <regex>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace rankmux::testing {

std::vector<double> NumbersOn(const std::string& output, const char* lines) {
  const std::regex wanted(lines);
  std::vector<double> numbers;
  for (const std::string_view line : absl::StrSplit(output, '\n')) {
    if (!std::regex_search(line.begin(), line.end(), wanted)) continue;
    for (const std::string_view word : absl::StrSplit(line, ' ', absl::SkipEmpty())) {
      if (double number = 0; absl::SimpleAtod(word, &number)) numbers.push_back(number);
    }
  }
  return numbers;
}

::testing::AssertionResult Agree(const std::string& served, const std::string& plain,
                                 const char* lines, double tolerance) {
  const std::vector<double> given = NumbersOn(served, lines), wanted = NumbersOn(plain, lines);
  if (wanted.empty() || given.size() != wanted.size()) {
    return ::testing::AssertionFailure()
           << lines << " matches " << given.size() << " served numbers and " << wanted.size()
           << " plain ones";
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (std::abs(given[i] - wanted[i]) <= tolerance) continue;
    return ::testing::AssertionFailure() << "number " << i << " of " << lines << " is " << given[i]
                                         << " in place of " << wanted[i];
  }
  return ::testing::AssertionSuccess();
}

}  // namespace rankmux::testing
