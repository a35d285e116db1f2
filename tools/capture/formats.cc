#include "tools/capture/formats.h"

#include <lzma.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>
#include <utility>

#include "absl/strings/match.h"
#include "tools/capture/safetensors.h"

namespace rankmux::tools {
namespace {

constexpr char kVersion[] = "1";

template <class Kind>
Kind Expect(Capture capture, const char* complaint) {
  if (!std::holds_alternative<Kind>(capture)) throw BadInput(complaint);
  return std::get<Kind>(std::move(capture));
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

Capture ReadCapture(const std::filesystem::path& path) {
  std::string bytes = EndsIn(path, ".xz") ? Decompress(ReadFile(path)) : ReadFile(path);
  if (EndsIn(PlainName(path), ".task")) return ParseTaskFile(bytes);
  return ParseCapture(std::move(bytes));
}

Capture ParseCapture(std::string bytes) {
  const auto file = std::make_shared<const Safetensors>(std::move(bytes));
  if (const std::string version = file->Metadata("rankmux_capture", kVersion);
      version != kVersion) {
    throw BadInput("it has format version " + version + ", and this rankmux reads version " +
                   kVersion);
  }
  const auto with_encoder = [&](auto capture) -> Capture {
    capture.encode = [file](const NamedArrays& outputs) { return file->With(outputs); };
    return capture;
  };
  return file->Has("tasks") || file->Has("alpha") ? with_encoder(ParseMultiplyCapture(*file))
                                                  : with_encoder(ParseGridCapture(*file));
}

GridCapture ReadGridCapture(const std::filesystem::path& path) {
  return Expect<GridCapture>(ReadCapture(path), "it holds block products, not grid work");
}

MultiplyCapture ReadMultiplyCapture(const std::filesystem::path& path) {
  return Expect<MultiplyCapture>(ReadCapture(path), "it holds grid work, not block products");
}

}  // namespace rankmux::tools
