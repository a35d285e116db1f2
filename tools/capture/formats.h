// The stored forms of a capture; docs/captures.md describes them. All throw BadInput.

#ifndef RANKMUX_TOOLS_CAPTURE_FORMATS_H_
#define RANKMUX_TOOLS_CAPTURE_FORMATS_H_

#include <filesystem>
#include <string>

#include "tools/capture/capture.h"

namespace rankmux::tools {

// Goes by the name: `.task` is CP2K's text format, anything else a safetensors file. Either may
// have `.xz` appended.
Capture ReadCapture(const std::filesystem::path& path);

// The same, for a file that must be of one kind.
GridCapture ReadGridCapture(const std::filesystem::path& path);
MultiplyCapture ReadMultiplyCapture(const std::filesystem::path& path);

// The bytes of a safetensors file.
Capture ParseCapture(std::string bytes);

// The name of the file when it is not compressed.
std::filesystem::path PlainName(const std::filesystem::path& path);

class Safetensors;

// These two leave `encode` empty.
GridCapture ParseGridCapture(const Safetensors& file);
MultiplyCapture ParseMultiplyCapture(const Safetensors& file);
GridCapture ParseTaskFile(const std::string& text);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_CAPTURE_FORMATS_H_
