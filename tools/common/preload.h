#ifndef RANKMUX_TOOLS_COMMON_PRELOAD_H_
#define RANKMUX_TOOLS_COMMON_PRELOAD_H_

#include <string>

#include "base/file_descriptor.h"

namespace rankmux::tools {

// Has children of this process preload the CP2K shim, wherever the installation lies.
class ShimPreload {
 public:
  ShimPreload();

  // For the `prepare` of Spawn. This object must outlive the child.
  void Apply() const;

  // The same if the command is to replace the process that has made this object.
  void ApplyToThisProcess() const;

 private:
  FileDescriptor file_;
  std::string path_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_PRELOAD_H_
