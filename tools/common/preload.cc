#include "tools/common/preload.h"

#include <cstdlib>
#include <string>

#include "absl/strings/match.h"
#include "base/environment.h"
#include "tools/common/process.h"

namespace rankmux::tools {
namespace {

void Prepend(const char* variable, const std::string& entry) {
  const auto rest = GetEnv(variable);
  setenv(variable, (rest ? entry + ":" + *rest : entry).c_str(), 1);
}

}  // namespace

void PreloadShim() {
  const std::filesystem::path shim = Installed("lib/librankmux_cp2k.so");
  if (!absl::StrContains(shim.string(), ' ')) return Prepend("LD_PRELOAD", shim);
  // LD_PRELOAD is split at spaces.
  Prepend("LD_LIBRARY_PATH", shim.parent_path());
  Prepend("LD_PRELOAD", shim.filename());
}

}  // namespace rankmux::tools
