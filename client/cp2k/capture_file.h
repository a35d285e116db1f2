#ifndef RANKMUX_CLIENT_CP2K_CAPTURE_FILE_H_
#define RANKMUX_CLIENT_CP2K_CAPTURE_FILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "nlohmann/json.hpp"

namespace rankmux::cp2k {

// A capture under construction; docs/captures.md has the format.
class CaptureFile {
 public:
  using Shape = std::vector<int64_t>;

  static int64_t SizeOf(const Shape& shape);

  // The folder of --record.
  static std::optional<std::string> Folder();

  // The file is called after this process and `label`.
  CaptureFile(const std::string& folder, const std::string& label);

  template <class T>
  void Add(const std::string& name, const T* values, const Shape& shape) {
    const size_t start = data_.size();
    data_.append(reinterpret_cast<const char*>(values), SizeOf(shape) * sizeof(T));
    header_[name] = {{"dtype", std::is_same_v<T, double> ? "F64" : "I32"},
                     {"shape", shape},
                     {"data_offsets", {start, data_.size()}}};
  }
  void AddScalar(const std::string& name, int value) { Add(name, &value, {1}); }

  // Replaces the file whole, or tells the user why not.
  void Save() const;

 private:
  std::string path_;
  nlohmann::json header_ = {{"__metadata__", {{"rankmux_capture", "1"}}}};
  std::string data_;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_CAPTURE_FILE_H_
