// The container of captures: the length of a JSON header, that header, and raw little-endian
// arrays. The CP2K shim links this folder, so it uses only the C++ and C libraries.

#ifndef RANKMUX_CAPTURE_SAFETENSORS_H_
#define RANKMUX_CAPTURE_SAFETENSORS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "nlohmann/json.hpp"

namespace rankmux::capture {

// The file is damaged, or lacks what its reader needs. The message names the array.
class FormatError : public std::runtime_error {
  using runtime_error::runtime_error;
};

using Shape = std::vector<int64_t>;

// In an expected shape, this matches any size.
inline constexpr int64_t kAny = -1;

int64_t ElementsOf(const Shape& shape);

// Named arrays of double, int32_t, int64_t or, for records, std::byte. The methods that read throw
// FormatError.
class Safetensors {
 public:
  Safetensors() = default;
  explicit Safetensors(std::string bytes);

  // How many bytes HeaderEnd looks at.
  static constexpr size_t kStartBytes = 9;

  // Where the header ends in a file that starts with these bytes. Throws if it can be no such file.
  static uint64_t HeaderEnd(std::string_view start);

  std::optional<std::string> Metadata(const std::string& key) const;
  void SetMetadata(const std::string& key, const std::string& value);

  bool Has(const std::string& name) const { return header_.contains(name); }
  std::vector<std::string> Names() const;  // Of the arrays.
  Shape ShapeOf(const std::string& name) const;

  // The array must have this type and shape.
  template <class T>
  std::vector<T> Read(const std::string& name, const Shape& shape) const {
    const auto [begin, end] = Locate(name, TypeName<T>(), sizeof(T), shape);
    std::vector<T> values((end - begin) / sizeof(T));
    data_.copy(reinterpret_cast<char*>(values.data()), end - begin, begin);
    return values;
  }

  // REQUIRES: the name is new.
  template <class T>
  void Add(const std::string& name, const T* values, const Shape& shape) {
    Append(name, TypeName<T>(), shape,
           {reinterpret_cast<const char*>(values), ElementsOf(shape) * sizeof(T)});
  }
  void AddScalar(const std::string& name, int32_t value) { Add(name, &value, {1}); }

  // REQUIRES: Read<double> has returned as many values for this name.
  void Overwrite(const std::string& name, std::span<const double> values);

  // The bytes of the file are these two, end to end.
  std::string EncodeHeader() const;
  const std::string& data() const { return data_; }

 private:
  using Offsets = std::array<uint64_t, 2>;

  template <class T>
  static constexpr const char* TypeName() {
    if constexpr (std::is_same_v<T, double>)
      return "F64";
    else if constexpr (std::is_same_v<T, int32_t>)
      return "I32";
    else if constexpr (std::is_same_v<T, int64_t>)
      return "I64";
    else {
      static_assert(std::is_same_v<T, std::byte>);
      return "U8";
    }
  }

  // Checks the array, and returns where it lies in `data_`.
  Offsets Locate(const std::string& name, const char* type, size_t element_bytes,
                 const Shape& shape) const;
  void Append(const std::string& name, const char* type, const Shape& shape,
              std::string_view bytes);

  nlohmann::json header_ = nlohmann::json::object();
  std::string data_;
};

}  // namespace rankmux::capture

#endif  // RANKMUX_CAPTURE_SAFETENSORS_H_
