#include "base/replace_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace rankmux {

void ReplaceFile(const std::string& path, std::initializer_list<std::string_view> parts) {
  const std::string partial = path + "." + std::to_string(getpid()) + ".partial";
  if (FILE* file = std::fopen(partial.c_str(), "wbe")) {
    for (const std::string_view part : parts) std::fwrite(part.data(), 1, part.size(), file);
    const bool written = std::ferror(file) == 0;
    if (std::fclose(file) == 0 && written && std::rename(partial.c_str(), path.c_str()) == 0)
      return;
  }
  const int cause = errno;
  unlink(partial.c_str());
  throw std::system_error(cause, std::generic_category(), "cannot write " + path);
}

}  // namespace rankmux
