// Launchers may put a rank's label before each line, and other messages between lines. So nothing
// here depends on a column, or on what a line begins with.

#include "tools/advise/timing_report.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/system_limits.h"
#include "tools/common/bad_input.h"

namespace rankmux::tools {
namespace {

using Words = std::vector<std::string_view>;

constexpr size_t kLongestLine = 1 << 20;

// Fortran prints asterisks for a number that does not fit its field.
bool LooksLikeNumber(std::string_view word) {
  return absl::ascii_isdigit(word.front()) || word.front() == '*';
}

class Reader {
 public:
  void Read(std::string_view line) {
    ++line_number_;
    const Words words = absl::StrSplit(line, absl::ByAsciiWhitespace(), absl::SkipEmpty());
    if (words.empty()) return;
    text_ = absl::StrJoin(words, " ");
    if (Has("PROGRAM STARTED AT")) {
      BeginRun();
    } else if (Has("SUBROUTINE CALLS ASD SELF TIME TOTAL TIME")) {
      run_.timers.clear();
      numbers_in_row_ = Has("MAXRANK") ? 7 : 6;
    } else if (numbers_in_row_ > 0) {
      absl::EndsWith(text_, "----------") ? EndReport() : ReadRow(words);
    } else {
      ReadFact(words.back());
    }
  }

  TimingReport Finish() && {
    if (!last_ && numbers_in_row_ > 0)
      throw BadInput("it is cut off in the middle of its timing report");
    if (!last_ && has_begun_) {
      throw BadInput(
          "it has no timing report. CP2K prints one when a run ends, so this one is still running, "
          "has failed or is cut off, or its input switches &GLOBAL/&TIMINGS off");
    }
    if (!last_) throw BadInput("it has no timing report, and is no plain-text output of CP2K");
    last_->is_followed_by_unfinished_run = has_begun_ || numbers_in_row_ > 0;
    return *std::move(last_);
  }

 private:
  bool Has(std::string_view part) const { return absl::StrContains(text_, part); }
  std::string After(std::string_view part) const {
    return text_.substr(text_.find(part) + part.size());
  }

  void BeginRun() {
    run_ = {};
    numbers_in_row_ = 0;
    damage_.clear();
    has_begun_ = true;
  }

  void ReadFact(std::string_view last_word) {
    const auto count = [&]() -> std::optional<int> {
      int number = 0;
      if (absl::SimpleAtoi(last_word, &number) && number > 0) return number;
      return std::nullopt;
    };
    // The flags go on in the next lines, even in the middle of a word.
    is_in_flags_ = Has("CP2K| cp2kflags:") || (is_in_flags_ && Has("CP2K| ") && !Has("freely"));
    if (is_in_flags_) run_.build_flags += After("CP2K| ");
    if (Has("CP2K| version string: ")) run_.version = After("version string: ");
    if (Has("| Total number of message passing processes")) run_.ranks = count();
    if (Has("| Number of threads for this process")) run_.threads = count();
    if (Has("| Number of distributed systems (nodes)")) run_.nodes = count();
    if (Has("rankmux: served ") && !Has("served 0 calls") && last_ && !has_begun_)
      last_->has_rankmux_summary = true;
  }

  void ReadRow(const Words& words) {
    if (std::ranges::count_if(words, LooksLikeNumber) < 4) return;  // Some other message.
    if (words.size() <= numbers_in_row_) return NoteDamage();
    const std::span numbers = std::span(words).last(numbers_in_row_);
    Timer& timer = run_.timers.emplace_back(std::string(words.rbegin()[numbers_in_row_]));
    const auto parse = [&](std::string_view word, double& number) {
      if (!absl::SimpleAtod(word, &number) || !std::isfinite(number) || number < 0) NoteDamage();
    };
    parse(numbers[0] == "*******" ? "10000000" : numbers[0], timer.calls);
    parse(numbers[2], timer.self_seconds);
    parse(numbers[4], timer.seconds);
  }

  // A damaged row is an error only if the report goes on to its end. Otherwise the file is cut off
  // here.
  void NoteDamage() {
    if (!damage_.empty()) return;
    damage_ = absl::StrFormat("line %d is no row of a timing report as CP2K prints it: %.100s",
                              line_number_, text_);
  }

  void EndReport() {
    if (!damage_.empty()) throw BadInput(damage_);
    if (run_.timers.empty() || run_.timers.front().name != "CP2K" || run_.seconds() == 0) {
      throw BadInput(
          "its timing report does not begin with the time of the whole run, in the row CP2K. Leave "
          "out SORT_BY_SELF_TIME in &GLOBAL/&TIMINGS");
    }
    run_.runs_before = last_ ? last_->runs_before + 1 : 0;
    last_ = std::exchange(run_, {});
    numbers_in_row_ = 0;
    has_begun_ = false;
  }

  int64_t line_number_ = 0;
  std::string text_;  // The line, with single spaces.

  TimingReport run_;
  bool has_begun_ = false, is_in_flags_ = false;
  size_t numbers_in_row_ = 0;  // Zero outside a report.
  std::string damage_;

  std::optional<TimingReport> last_;
};

}  // namespace

Timer TimingReport::Find(std::string_view name) const {
  const auto found = std::ranges::find(timers, name, &Timer::name);
  return found != timers.end() ? *found : Timer();
}

TimingReport ReadTimingReport(const std::string& path) try {
  std::ifstream file(path);
  if (!file) throw BadInput("cannot read it: " + DescribeError(errno));
  Reader reader;
  std::vector<char> line(kLongestLine);
  while (file.getline(line.data(), kLongestLine)) {
    // What is copied from a web page or a mail has no-break spaces.
    const std::string text = absl::StrReplaceAll(line.data(), {{"\u00a0", " "}});
    for (const std::string_view part : absl::StrSplit(absl::StripSuffix(text, "\r"), '\r'))
      reader.Read(part);
  }
  if (file.bad()) throw BadInput("cannot read it: " + DescribeError(errno));
  if (!file.eof())
    throw BadInput("it has a line of over 1 MiB, and so is no plain-text output of CP2K");
  return std::move(reader).Finish();
} catch (const Error& error) {
  throw BadInput(path + ": " + error.what());
}

}  // namespace rankmux::tools
