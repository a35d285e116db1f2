#include "tools/common/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "base/system_limits.h"
#include "tools/common/output.h"

namespace rankmux::tools {

std::filesystem::path Installed(const std::string& file) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / file;
}

void Exec(const Words& command) {
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  execvp(argv[0], argv.data());
  const int cause = errno;
  PrintError("cannot run " + command[0] + ": " + std::strerror(cause));
  _exit(cause == ENOENT ? 127 : 126);
}

pid_t Spawn(const Words& command, const std::function<void()>& prepare) {
  std::fflush(nullptr);
  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "cannot fork");
  if (pid > 0) return pid;
  try {
    prepare();
    Exec(command);
  } catch (const std::exception& error) {
    PrintError(CauseOf(error));
    _exit(126);
  }
}

CapturedOutput::CapturedOutput() : file_(memfd_create("rankmux-output", MFD_CLOEXEC)) {
  if (!file_.valid())
    throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
}

void CapturedOutput::Replace(int fd) const {
  dup2(file_.get(), fd);
  fcntl(fd, F_SETFD, 0);  // dup2 does nothing if it already has that number.
}

std::string CapturedOutput::Read() const {
  std::string text(lseek(file_.get(), 0, SEEK_END), '\0');
  if (pread(file_.get(), text.data(), text.size(), 0) != std::ssize(text)) text.clear();
  return text;
}

Finished RunToEnd(const Words& command, const std::function<void()>& prepare, int seconds) {
  const CapturedOutput out, err;
  const pid_t pid = Spawn(command, [&] {
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    out.Replace(STDOUT_FILENO);
    err.Replace(STDERR_FILENO);
    alarm(seconds);
    prepare();
  });
  int status = -1;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return {status == 0, out.Read(), err.Read()};
}

}  // namespace rankmux::tools
