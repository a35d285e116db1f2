#include "client/cp2k/capture_file.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <functional>
#include <numeric>

#include "client/cp2k/session.h"
#include "proto/job_directory.h"

namespace rankmux::cp2k {

int64_t CaptureFile::SizeOf(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

std::optional<std::string> CaptureFile::Folder() { return wire::Variable("RANKMUX_RECORD"); }

CaptureFile::CaptureFile(const std::string& folder, const std::string& label) {
  std::array<char, 65> host = {};
  gethostname(host.data(), host.size() - 1);
  path_ =
      folder + "/" + host.data() + "." + std::to_string(getpid()) + "." + label + ".safetensors";
}

void CaptureFile::Save() const {
  std::string header = header_.dump();
  header.append(-header.size() % 8, ' ');
  const uint64_t length = header.size();
  header.insert(0, reinterpret_cast<const char*>(&length), sizeof length);

  const std::string partial = path_ + ".partial";
  if (FILE* file = std::fopen(partial.c_str(), "wbe")) {
    std::fwrite(header.data(), 1, header.size(), file);
    std::fwrite(data_.data(), 1, data_.size(), file);
    const bool written = std::ferror(file) == 0;
    if (std::fclose(file) == 0 && written && std::rename(partial.c_str(), path_.c_str()) == 0)
      return;
  }
  const std::string cause = std::strerror(errno);
  unlink(partial.c_str());
  Tell(Ledger::Notice::kNotRecorded, "cannot write " + path_ + ": " + cause, "the run goes on");
}

}  // namespace rankmux::cp2k
