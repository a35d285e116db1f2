#ifndef RANKMUX_TOOLS_WORKLOADS_INPUT_FILE_H_
#define RANKMUX_TOOLS_WORKLOADS_INPUT_FILE_H_

#include <lzma.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace rankmux::tools {

// Reads a file or a pipe no further than it is asked to. Its methods throw BadInput.
class InputFile {
 public:
  InputFile(const std::filesystem::path& path, bool is_xz);
  ~InputFile() { lzma_end(&xz_); }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  // All bytes so far, which are at least `size` unless the file is shorter.
  const std::string& ReadTo(size_t size);

  std::string ReadAll() &&;

 private:
  // Both fill the start of `out`, and return how many bytes they have written. Zero is the end.
  size_t ReadPlain(std::span<uint8_t> out);
  size_t Decompress(std::span<uint8_t> out);

  const std::unique_ptr<FILE, int (*)(FILE*)> file_;
  const bool is_xz_;
  lzma_stream xz_ = LZMA_STREAM_INIT;
  lzma_ret xz_result_ = LZMA_OK;
  std::vector<uint8_t> packed_;
  std::string bytes_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_WORKLOADS_INPUT_FILE_H_
