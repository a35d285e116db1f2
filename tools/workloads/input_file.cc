#include "tools/workloads/input_file.h"

#include <cerrno>
#include <new>
#include <utility>

#include "base/system_limits.h"
#include "tools/common/bad_input.h"

namespace rankmux::tools {
namespace {

constexpr size_t kStep = size_t{1} << 16;

}  // namespace

InputFile::InputFile(const std::filesystem::path& path, bool is_xz)
    : file_(std::fopen(path.c_str(), "rbe"), std::fclose), is_xz_(is_xz), packed_(kStep) {
  if (file_ == nullptr) throw BadInput("cannot read it: " + DescribeError(errno));
  if (std::filesystem::is_directory(path)) throw BadInput("it is a directory, not a capture");
  if (is_xz) xz_result_ = lzma_stream_decoder(&xz_, UINT64_MAX, LZMA_CONCATENATED);
}

const std::string& InputFile::ReadTo(size_t size) {
  std::vector<uint8_t> step(kStep);
  for (size_t count = 1; count > 0 && bytes_.size() < size;) {
    count = is_xz_ ? Decompress(step) : ReadPlain(step);
    bytes_.append(reinterpret_cast<const char*>(step.data()), count);
  }
  return bytes_;
}

std::string InputFile::ReadAll() && {
  ReadTo(SIZE_MAX);
  return std::move(bytes_);
}

size_t InputFile::ReadPlain(std::span<uint8_t> out) {
  const size_t count = std::fread(out.data(), 1, out.size(), file_.get());
  if (std::ferror(file_.get()) != 0) throw BadInput("cannot read it: " + DescribeError(errno));
  return count;
}

size_t InputFile::Decompress(std::span<uint8_t> out) {
  xz_.next_out = out.data();
  xz_.avail_out = out.size();
  while (xz_result_ == LZMA_OK && xz_.avail_out > 0) {
    if (xz_.avail_in == 0) {
      xz_.next_in = packed_.data();
      xz_.avail_in = ReadPlain(packed_);
    }
    xz_result_ = lzma_code(&xz_, std::feof(file_.get()) != 0 ? LZMA_FINISH : LZMA_RUN);
  }
  if (xz_result_ == LZMA_MEM_ERROR) throw std::bad_alloc();
  if (xz_result_ != LZMA_OK && xz_result_ != LZMA_STREAM_END)
    throw BadInput("its xz data is truncated or damaged");
  return out.size() - xz_.avail_out;
}

}  // namespace rankmux::tools
