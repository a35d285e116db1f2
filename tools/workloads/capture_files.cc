#include "tools/workloads/capture_files.h"

#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tools/common/bad_input.h"
#include "tools/workloads/input_file.h"

namespace rankmux::tools {
namespace {

std::string WorkOf(const std::string& kind) {
  return kind == "multiply" ? "block products" : kind + " work";
}

bool EndsIn(const std::filesystem::path& path, const char* extension) {
  return absl::EqualsIgnoreCase(path.extension().string(), extension);
}

// Refuses a file that is no .task file before it reads more than its start.
void CheckTaskFile(InputFile& file) {
  constexpr size_t kLongerThanAnyPreamble = size_t{1} << 16;
  const std::string& start = file.ReadTo(kLongerThanAnyPreamble);
  if (start.size() >= kLongerThanAnyPreamble && !absl::StrContains(start, "#Grid"))
    throw BadInput("not a .task file: it does not begin with \"#Grid task v10\"");
}

void CheckCapture(InputFile& file) {
  using capture::Safetensors;
  const uint64_t header_end = Safetensors::HeaderEnd(file.ReadTo(Safetensors::kStartBytes));
  const std::string_view start = file.ReadTo(header_end);
  if (start.size() >= header_end) capture::Capture::CheckHeader(start.substr(0, header_end));
}

// An array such as "collocate.1.pab" belongs to a request, and one that is not listed would be
// skipped in silence.
void CheckThatAllCallsAreListed(const capture::Capture& capture) {
  for (const std::string& name : capture.arrays().Names()) {
    const std::vector<std::string_view> words = absl::StrSplit(name, '.');
    if (words.size() < 3 || words[0] == "basis" ||
        !std::ranges::all_of(words[1], absl::ascii_isdigit))
      continue;
    const std::string prefix = absl::StrCat(words[0], ".", words[1], ".");
    if (std::ranges::count(capture.requests(), prefix, &capture::Request::prefix) > 0) continue;
    throw BadInput(absl::StrCat("the call of ", name,
                                " cannot be played: it is incomplete or of no known type, or the "
                                "calls are not numbered from 0 without a gap"));
  }
}

}  // namespace

std::filesystem::path PlainName(const std::filesystem::path& path) {
  return EndsIn(path, ".xz") ? path.stem() : path.filename();
}

CaptureFile ReadCaptureFile(const std::filesystem::path& path) {
  InputFile file(path, EndsIn(path, ".xz"));
  if (EndsIn(PlainName(path), ".task")) {
    CheckTaskFile(file);
    return {.task_file = std::move(file).ReadAll()};
  }
  CheckCapture(file);
  return {
      std::make_shared<const capture::Capture>(capture::Capture::Parse(std::move(file).ReadAll()))};
}

void CaptureFile::Expect(const std::string& wanted_kind, const std::string& first_request) const {
  if (kind() != wanted_kind) {
    throw BadInput("it holds " + WorkOf(kind()) + ", not " + WorkOf(wanted_kind));
  }
  if (capture == nullptr) return;
  if (capture->requests().empty() || capture->requests().front().type != first_request) {
    throw BadInput("its first request is not " + first_request);
  }
  CheckThatAllCallsAreListed(*capture);
}

}  // namespace rankmux::tools
