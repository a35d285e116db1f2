#include "tools/common/preload.h"

#include <fcntl.h>

#include <cstdlib>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/environment.h"
#include "tools/common/process.h"

namespace rankmux::tools {
namespace {

void Prepend(const char* variable, const std::string& entry) {
  const auto rest = GetEnv(variable);
  setenv(variable, (rest ? entry + ":" + *rest : entry).c_str(), 1);
}

}  // namespace

// The loader splits its variables at colons and semicolons, and expands dollar signs. A path that
// has any of those is replaced by that of a descriptor.
ShimPreload::ShimPreload() : path_(Installed("lib/librankmux_cp2k.so")) {
  if (path_.find_first_of(":;$") == std::string::npos) return;
  file_ =
      FileDescriptor(open(std::filesystem::path(path_).parent_path().c_str(), O_PATH | O_CLOEXEC));
  path_ = absl::StrFormat("/proc/%d/fd/%d/librankmux_cp2k.so", getpid(), file_.get());
}

void ShimPreload::ApplyToThisProcess() const {
  if (file_.valid()) fcntl(file_.get(), F_SETFD, 0);
  Apply();
}

void ShimPreload::Apply() const {
  if (!absl::StrContains(path_, ' ')) return Prepend("LD_PRELOAD", path_);

  // LD_PRELOAD is split at spaces too.
  const std::filesystem::path shim = path_;
  Prepend("LD_LIBRARY_PATH", shim.parent_path());
  Prepend("LD_PRELOAD", shim.filename());
}

}  // namespace rankmux::tools
