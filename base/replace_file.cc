#include "base/replace_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/system_limits.h"

namespace rankmux {

void ReplaceFile(const std::string& path, std::initializer_list<std::string_view> parts,
                 Durability durability) {
  const WritesMayFail no_signal;
  struct stat old = {};
  const bool in_place =
      stat(path.c_str(), &old) == 0 && (!S_ISREG(old.st_mode) || path.starts_with("/dev/std"));
  const std::string partial = in_place ? path : path + "." + std::to_string(getpid()) + ".partial";
  if (FILE* file = std::fopen(partial.c_str(), in_place ? "abe" : "wbe")) {
    for (const std::string_view part : parts) std::fwrite(part.data(), 1, part.size(), file);
    const bool syncs = durability == Durability::kOnDisk && !in_place;
    const bool written =
        std::fflush(file) == 0 && std::ferror(file) == 0 && (!syncs || fsync(fileno(file)) == 0);
    if (std::fclose(file) == 0 && written &&
        (in_place || std::rename(partial.c_str(), path.c_str()) == 0))
      return;
  }
  const int cause = errno;
  if (!in_place) unlink(partial.c_str());
  throw std::system_error(cause, std::generic_category(), "cannot write " + path);
}

}  // namespace rankmux
