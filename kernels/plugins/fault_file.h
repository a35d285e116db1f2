// Tests command a back end's faults through the file that CUDA_MOCK_FAULT names. It says "fail",
// "hang" or "full", for a device that is lost, stalls or has no memory. After "once", the file is
// removed when it is obeyed, and a hang lasts for good. The variable is named like a driver's,
// since the launcher passes those on to the daemon.

#ifndef RANKMUX_KERNELS_PLUGINS_FAULT_FILE_H_
#define RANKMUX_KERNELS_PLUGINS_FAULT_FILE_H_

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

namespace rankmux {

struct Fault {
  static Fault Commanded() {
    static const char* const path = std::getenv("CUDA_MOCK_FAULT");
    std::string name, once;
    if (path != nullptr) std::ifstream(path) >> name >> once;
    return {name, once == "once" && std::remove(path) == 0};
  }

  std::string name;
  bool once;
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_PLUGINS_FAULT_FILE_H_
