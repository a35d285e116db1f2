// Starts other programs. No argument ever passes through a shell.

#ifndef RANKMUX_TOOLS_COMMON_PROCESS_H_
#define RANKMUX_TOOLS_COMMON_PROCESS_H_

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/file_descriptor.h"

namespace rankmux::tools {

using Words = std::vector<std::string>;

// A file of the installation that this program belongs to, such as "bin/rankmuxd".
std::filesystem::path Installed(const std::string& file);

// Replaces this process by the command. If that fails it says why, and exits as a shell would.
[[noreturn]] void Exec(const Words& command);

// The same in a child, which calls `prepare` first. This process must have no other threads.
pid_t Spawn(const Words& command, const std::function<void()>& prepare);

// Takes what a child prints. Unlike a pipe, it never blocks the child and may be left unread.
class CapturedOutput {
 public:
  CapturedOutput();

  // For `prepare`: makes it the child's descriptor `fd`, which stays open in the command.
  void Replace(int fd) const;

  std::string Read() const;
  int fd() const { return file_.get(); }

 private:
  FileDescriptor file_;
};

struct Finished {
  bool ok = false;
  std::string out, err;
};

// Runs a command that ends by itself, or else is ended after so many seconds.
Finished RunToEnd(
    const Words& command, const std::function<void()>& prepare = [] {}, int seconds = 120);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_PROCESS_H_
