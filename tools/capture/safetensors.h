// The container of captures: a length, a JSON header, and raw little-endian arrays.

#ifndef RANKMUX_TOOLS_CAPTURE_SAFETENSORS_H_
#define RANKMUX_TOOLS_CAPTURE_SAFETENSORS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "tools/capture/capture.h"

namespace rankmux::tools {

// All methods throw BadInput, naming the array.
class Safetensors {
 public:
  using Shape = std::vector<int64_t>;

  // In an expected shape, this matches any size.
  static constexpr int64_t kAny = -1;

  explicit Safetensors(std::string bytes);

  bool Has(const std::string& name) const { return header_.contains(name); }
  std::string Metadata(const std::string& key, const std::string& otherwise) const;
  Shape ShapeOf(const std::string& name) const;

  std::vector<int32_t> Ints(const std::string& name, const Shape& shape) const {
    return Read<int32_t>(name, "I32", shape);
  }
  Doubles Reals(const std::string& name, const Shape& shape) const {
    return Read<double>(name, "F64", shape);
  }

  // The file with other values in some of the arrays that Reals has read.
  std::string With(const NamedArrays& replacements) const;

 private:
  template <class T>
  std::vector<T> Read(const std::string& name, const char* dtype, const Shape& shape) const;

  std::string bytes_;
  size_t data_start_ = 0;
  nlohmann::json header_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_CAPTURE_SAFETENSORS_H_
