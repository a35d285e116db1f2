#ifndef RANKMUX_TOOLS_COMMON_SHARED_SURVEY_H_
#define RANKMUX_TOOLS_COMMON_SHARED_SURVEY_H_

#include <optional>
#include <string>

#include "nlohmann/json.hpp"
#include "node/lock_file.h"

namespace rankmux::tools {

// A survey of the devices starts the GPU's driver, which serves one process at a time. So of a job
// step's launchers on a node, one makes it for all that see the same devices. If the system refuses
// the file for that, each makes its own.
class SharedSurvey {
 public:
  // Waits for this launcher's turn, which lasts until EndTurn.
  explicit SharedSurvey(const std::string& backend);

  // What an earlier launcher has published.
  const std::optional<nlohmann::json>& earlier() const { return earlier_; }

  void Publish(const nlohmann::json& survey) const;
  void EndTurn();

 private:
  std::optional<node::LockFile> file_;
  std::optional<nlohmann::json> earlier_;
  bool has_turn_ = false;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_SHARED_SURVEY_H_
