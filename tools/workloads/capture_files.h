// Reads the files that `replay` and `bench` take. docs/captures.md describes them.

#ifndef RANKMUX_TOOLS_WORKLOADS_CAPTURE_FILES_H_
#define RANKMUX_TOOLS_WORKLOADS_CAPTURE_FILES_H_

#include <filesystem>
#include <memory>
#include <string>

#include "capture/capture.h"

namespace rankmux::tools {

struct CaptureFile {
  std::string kind() const { return capture != nullptr ? capture->kind() : "grid"; }

  // Throws BadInput unless the file is of this kind and starts with a request of this type.
  void Expect(const std::string& wanted_kind, const std::string& first_request) const;

  std::shared_ptr<const capture::Capture> capture;  // Null for one of CP2K's .task files.
  std::string task_file;                            // The text of such a file.
};

// Goes by the name: `.task` is CP2K's text format, and anything else a capture. Either may have
// `.xz` appended. Throws BadInput or capture::FormatError.
CaptureFile ReadCaptureFile(const std::filesystem::path& path);

// The name of the file when it is not compressed.
std::filesystem::path PlainName(const std::filesystem::path& path);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_WORKLOADS_CAPTURE_FILES_H_
