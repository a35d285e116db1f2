#include "node/shared_counters.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/file_descriptor.h"

namespace rankmux::node {

void ReserveFile(const std::string& path, size_t bytes) {
  const FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  const int error =
      file.valid() ? posix_fallocate(file.get(), 0, static_cast<off_t>(bytes)) : errno;
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot write " + path);
}

void* MapFile(const std::string& path, size_t bytes) {
  const FileDescriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  struct stat info = {};
  if (fstat(file.get(), &info) != 0 || std::cmp_less(info.st_size, bytes)) return nullptr;
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  return data != MAP_FAILED ? data : nullptr;
}

}  // namespace rankmux::node
