// Tests command a back end's faults through the file that CUDA_MOCK_FAULT names. Its first word is:
//
//   fail    the device is lost
//   error   the call fails, and the device stays usable
//   hang    the call stalls until the file changes
//   slow    likewise, but with a heartbeat
//   full    the device has no memory
//
// If "once" follows, the file is removed when it is obeyed, and a hang never ends. The variable is
// named like a driver's, since the launcher passes those on to the daemon.

#ifndef RANKMUX_TESTS_MOCKS_FAULT_FILE_H_
#define RANKMUX_TESTS_MOCKS_FAULT_FILE_H_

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

#endif  // RANKMUX_TESTS_MOCKS_FAULT_FILE_H_
