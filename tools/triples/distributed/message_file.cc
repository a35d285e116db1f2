#include "tools/triples/distributed/message_file.h"

#include <fstream>
#include <random>
#include <system_error>

#include "absl/strings/str_format.h"
#include "base/replace_file.h"

namespace rankmux::tools {

void MessageFile::Write(const nlohmann::json& message, double seconds) {
  constexpr double kSecondsPerBeat = 1;
  silence_ += seconds;
  if (message == message_ && silence_ < kSecondsPerBeat) return;
  nlohmann::json stamped = message;
  stamped["beat"] = ++beats_;
  try {
    ReplaceFile(path_, {stamped.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)});
    message_ = message;
    silence_ = 0;
  } catch (const std::system_error&) {
    if (beats_ == 1) throw;  // Later, the disk may recover before the readers give up.
  }
}

const nlohmann::json& MessageFile::Read(double seconds) {
  std::error_code error;
  const std::filesystem::directory_iterator refreshes_nfs(path_.parent_path(), error);
  nlohmann::json message = nlohmann::json::parse(std::ifstream(path_), nullptr, false);
  if (!message.is_object()) {
    const bool is_gone = !std::filesystem::exists(path_, error) && !error;
    message = is_gone ? nlohmann::json::object() : message_;
  }
  silence_ = message == message_ ? silence_ + seconds : 0;
  return message_ = std::move(message);
}

void MessageFile::Remove() const {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

std::string NewNonce() {
  std::random_device random;
  return absl::StrFormat("%08x%08x", random(), random());
}

}  // namespace rankmux::tools
