#include "tools/workloads/capture_files.h"

#include <lzma.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>
#include <utility>

#include "absl/strings/match.h"
#include "tools/common/bad_input.h"

namespace rankmux::tools {
namespace {

std::string WorkOf(const std::string& kind) {
  return kind == "multiply" ? "block products" : kind + " work";
}

bool EndsIn(const std::filesystem::path& path, const char* extension) {
  return absl::EqualsIgnoreCase(path.extension().string(), extension);
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw BadInput(std::string("cannot read it: ") + std::strerror(errno));
  if (std::filesystem::is_directory(path)) throw BadInput("it is a directory, not a capture");
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

std::string Decompress(const std::string& packed) {
  constexpr size_t kStep = size_t{1} << 20;
  lzma_stream stream = LZMA_STREAM_INIT;
  lzma_ret result = lzma_stream_decoder(&stream, UINT64_MAX, LZMA_CONCATENATED);
  stream.next_in = reinterpret_cast<const uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  std::string bytes;
  while (result == LZMA_OK) {
    bytes.resize(stream.total_out + kStep);
    stream.next_out = reinterpret_cast<uint8_t*>(&bytes[stream.total_out]);
    stream.avail_out = kStep;
    result = lzma_code(&stream, LZMA_FINISH);
  }
  bytes.resize(stream.total_out);
  lzma_end(&stream);
  if (result != LZMA_STREAM_END) throw BadInput("its xz data is truncated or damaged");
  return bytes;
}

}  // namespace

std::filesystem::path PlainName(const std::filesystem::path& path) {
  return EndsIn(path, ".xz") ? path.stem() : path.filename();
}

CaptureFile ReadCaptureFile(const std::filesystem::path& path) {
  std::string bytes = EndsIn(path, ".xz") ? Decompress(ReadFile(path)) : ReadFile(path);
  if (EndsIn(PlainName(path), ".task")) return {.task_file = std::move(bytes)};
  return {std::make_shared<const capture::Capture>(capture::Capture::Parse(std::move(bytes)))};
}

void CaptureFile::Expect(const std::string& wanted_kind, const std::string& first_request) const {
  if (kind() != wanted_kind) {
    throw BadInput("it holds " + WorkOf(kind()) + ", not " + WorkOf(wanted_kind));
  }
  if (capture == nullptr) return;
  if (capture->requests().empty() || capture->requests().front().type != first_request) {
    throw BadInput("its first request is not " + first_request);
  }
}

}  // namespace rankmux::tools
