#include "tools/run/run_files.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "node/job_directory.h"
#include "node/shared_counters.h"
#include "tools/common/run_id.h"

namespace rankmux::tools {
namespace {

template <class Counters>
Counters* Create(const std::string& path) {
  node::ReserveFile(path, sizeof(Counters));
  if (void* data = node::MapFile(path, sizeof(Counters))) return static_cast<Counters*>(data);
  throw std::system_error(errno, std::generic_category(), "cannot map " + path);
}

}  // namespace

RunFiles::RunFiles() : file_("", node::kOwnPrefix + ("run-" + RunId())) {
  absl::Cleanup on_failure = [this] { Leave([] {}); };
  counts_ = Create<node::RunCounters>(file_.path());
  kinds_ = Create<node::KindCounters>(kinds_path_);
  std::move(on_failure).Cancel();
}

void RunFiles::Leave(const std::function<void()>& if_last) {
  file_.Leave([&] {
    if_last();
    unlink(kinds_path_.c_str());
  });
}

}  // namespace rankmux::tools
