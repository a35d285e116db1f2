// Runs programs as a user would, and gives tests the files to run them on.

#ifndef RANKMUX_TESTS_SUPPORT_PROCESS_H_
#define RANKMUX_TESTS_SUPPORT_PROCESS_H_

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace rankmux::testing {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;  // As a shell has it: 128 + N for signal N.
  std::string out, err;
};

// A child process with its output captured. It is killed if it is not waited for.
class Process {
 public:
  // `environment` holds NAME=VALUE, added to that of the test.
  explicit Process(const Words& command, const Words& environment = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  bool IsRunning() const;
  Outcome Wait();

  // What it has printed to stdout so far.
  std::string Output() const;
  const std::filesystem::path& logs() const { return logs_; }  // Holds the files out and err.

 private:
  const std::filesystem::path logs_;
  pid_t pid_ = 0;
};

// A new, empty folder that only this user can enter.
std::filesystem::path NewFolder();

std::string ReadFile(const std::filesystem::path& path);

// Writes a file of that name in a new folder, and returns its path.
std::string WriteFile(const std::string& name, const std::string& bytes);

// The files of a folder that have this extension, in order.
Words FilesIn(const std::filesystem::path& folder, const std::string& extension);

// Polls, and is false if the condition does not hold within a minute.
bool Eventually(const std::function<bool()>& condition);

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_SUPPORT_PROCESS_H_
