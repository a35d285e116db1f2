// Recorded requests with their inputs and results. docs/captures.md describes the format.

#ifndef RANKMUX_CAPTURE_CAPTURE_H_
#define RANKMUX_CAPTURE_CAPTURE_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "capture/safetensors.h"

namespace rankmux::capture {

// One request of a capture. Each of its fields and regions is an array whose name starts with
// `prefix`. That is empty for the capture's first request, and "TYPE.N." for the later ones.
struct Request {
  std::string type;  // The name of its field in the protocol's Request, such as "collocate".
  std::string prefix;

  bool operator==(const Request&) const = default;
};

// A sequence of requests of one kind of work. This class knows no kind's arrays: the shim's
// recorders name them, and the readers in tools/workloads.
class Capture {
 public:
  // An empty one, of the current version.
  explicit Capture(const std::string& kind);

  // Reads a file of any version. Throws FormatError.
  static Capture Parse(std::string bytes);

  // Throws FormatError for the header of a safetensors file that holds something else, so that its
  // data need not be read.
  static void CheckHeader(std::string_view header);

  const std::string& kind() const { return kind_; }
  const std::vector<Request>& requests() const { return requests_; }

  // Appends a request, and returns its prefix. The caller then adds its arrays.
  std::string AddRequest(const std::string& type);

  Safetensors& arrays() { return arrays_; }
  const Safetensors& arrays() const { return arrays_; }

  // The bytes of the file, which keeps the version that it was read with.
  std::string Encode() const { return arrays_.EncodeHeader() + arrays_.data(); }

  // Replaces the file whole, or throws std::system_error.
  void Save(const std::string& path) const;

 private:
  explicit Capture(Safetensors arrays) : arrays_(std::move(arrays)) {}

  std::string NextPrefix(const std::string& type) const;
  void List(const std::string& type);
  void ReadVersion1();
  void ReadVersion2();

  Safetensors arrays_;
  std::string kind_;
  std::vector<Request> requests_;
  std::map<std::string, int> later_requests_;  // How many of each type follow the first request.
};

}  // namespace rankmux::capture

#endif  // RANKMUX_CAPTURE_CAPTURE_H_
