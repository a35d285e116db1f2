#ifndef RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_MESSAGE_FILE_H_
#define RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_MESSAGE_FILE_H_

#include <filesystem>
#include <string>
#include <utility>

#include "nlohmann/json.hpp"

namespace rankmux::tools {

// A JSON object in a shared folder, which one process writes and others read. The writer replaces
// it now and then even if it has no news, to show that it lives.
class MessageFile {
 public:
  explicit MessageFile(std::filesystem::path path) : path_(std::move(path)) {}

  // Both take the seconds since their last call. Those are not read from a clock, so that a job
  // that was suspended does not take its own pause for another's silence.
  void Write(const nlohmann::json& message, double seconds);
  const nlohmann::json& Read(double seconds);  // An empty object if there is no file.

  // For how long Read has found no change.
  double silence() const { return silence_; }

  void Remove() const;

 private:
  std::filesystem::path path_;
  nlohmann::json message_ = nlohmann::json::object();
  int beats_ = 0;
  double silence_ = 0;
};

// A number that tells this process's messages from those that earlier runs have left.
std::string NewNonce();

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_MESSAGE_FILE_H_
