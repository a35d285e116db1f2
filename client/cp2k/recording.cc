#include "client/cp2k/recording.h"

#include <unistd.h>

#include <array>
#include <bit>
#include <system_error>

#include "base/environment.h"
#include "base/system_limits.h"
#include "client/cp2k/session.h"
#include "node/job_directory.h"

namespace rankmux::cp2k {
namespace {

const std::optional<std::string>& Folder() {
  static const auto* const folder = new std::optional(GetEnv(node::kRecordVariable));
  return *folder;
}

}  // namespace

bool IsRecording() { return Folder().has_value(); }

std::optional<std::string> LabelOfNextProduct(Kind kind) {
  static std::array<uint64_t, node::kKindNames.size()> counts;
  const uint64_t number = ++counts[static_cast<size_t>(kind)];
  if (!IsRecording() || !std::has_single_bit(number) || std::countr_zero(number) % 2 != 0)
    return std::nullopt;
  return (kind == Kind::kDbm ? "multiply" : "dbcsr") + std::to_string(number);
}

void SaveRecording(const capture::Capture& capture, const std::string& label) try {
  capture.Save(*Folder() + "/" + node::HostName() + "." + std::to_string(getpid()) + "." + label +
               ".safetensors");
} catch (const std::system_error& error) {
  WarnOnce(RunCounters::Warning::kNotRecorded, CauseOf(error), "the run goes on");
}

}  // namespace rankmux::cp2k
