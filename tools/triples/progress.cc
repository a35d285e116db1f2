#include "tools/triples/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

#include "absl/strings/str_format.h"
#include "tools/common/ranks.h"

namespace rankmux::tools {
namespace {

std::string Clock(double seconds) {
  const int64_t whole = std::llround(seconds);
  return absl::StrFormat("%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
}

int TerminalColumns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressReport::ProgressReport(const TriplesOptions& options, uint64_t first, uint64_t end)
    : flops_per_tuple_(options.job.flops_per_tuple()),
      first_(first),
      end_(end),
      step_(options.report_percent > 0 ? options.report_percent / 100 * static_cast<double>(end)
                                       : static_cast<double>(options.report_tuples)),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      start_(Now()),
      shown_(first) {}

ProgressReport::~ProgressReport() {
  if (on_terminal_ && shown_ > first_ && shown_ < end_) std::fputc('\n', stderr);
}

double ProgressReport::seconds() const { return Now() - start_; }

double ProgressReport::Teraflops(uint64_t done) const {
  return done > first_ ? 1e-12 * flops_per_tuple_ * static_cast<double>(done - first_) / seconds()
                       : 0;
}

void ProgressReport::Update(uint64_t done) {
  if (step_ <= 0 || done <= shown_) return;
  const auto steps = [&](uint64_t tuples) {
    return std::floor(static_cast<double>(tuples) / step_);
  };
  const bool is_due = on_terminal_ ? Now() - shown_at_ > 0.1 : steps(done) > steps(shown_);
  if (!is_due && done < end_) return;
  shown_ = done;
  shown_at_ = Now();

  const double left =
      seconds() * static_cast<double>(end_ - done) / static_cast<double>(done - first_);
  const std::string text =
      absl::StrFormat("%3d%%  %d of %d tuples  %.3g TFLOP/s  %s left", 100 * done / end_, done,
                      end_, Teraflops(done), Clock(left));
  if (!on_terminal_) {
    absl::FPrintF(stderr, "%s\n", text);
    return;
  }
  constexpr uint64_t kBar = 12;
  const std::string line =
      absl::StrFormat("[%-*s] %s", kBar, std::string(kBar * done / end_, '#'), text);
  absl::FPrintF(stderr, "\r%s\33[K%s", line.substr(0, TerminalColumns() - 1),
                done < end_ ? "" : "\n");
}

}  // namespace rankmux::tools
