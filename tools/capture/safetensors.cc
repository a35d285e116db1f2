#include "tools/capture/safetensors.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace rankmux::tools {
namespace {

using Offsets = std::array<uint64_t, 2>;

constexpr char kMetadata[] = "__metadata__";

std::string Describe(const Safetensors::Shape& shape) {
  const auto size = [](std::string* out, int64_t n) { *out += n < 0 ? "any" : std::to_string(n); };
  return "[" + absl::StrJoin(shape, ", ", size) + "]";
}

// The JSON library would cast any number to the integer that is asked for.
bool RefuseReals(int /*depth*/, nlohmann::json::parse_event_t /*event*/, nlohmann::json& value) {
  if (value.is_number_float()) throw BadInput("the header is damaged: it holds " + value.dump());
  return true;
}

}  // namespace

Safetensors::Safetensors(std::string bytes) : bytes_(std::move(bytes)) {
  uint64_t header_bytes = 0;
  if (bytes_.size() <= sizeof header_bytes) {
    throw BadInput(absl::StrFormat("truncated: %d bytes hold no header", bytes_.size()));
  }
  if (bytes_[sizeof header_bytes] != '{') throw BadInput("not a capture: it has no JSON header");
  std::memcpy(&header_bytes, bytes_.data(), sizeof header_bytes);
  if (header_bytes > bytes_.size() - sizeof header_bytes) {
    throw BadInput(absl::StrFormat("truncated: the header needs %d bytes, and the file has %d",
                                   header_bytes, bytes_.size()));
  }
  data_start_ = sizeof header_bytes + header_bytes;

  std::string place = "the header";
  try {
    header_ = nlohmann::json::parse(bytes_.substr(sizeof header_bytes, header_bytes), RefuseReals);
    for (const auto& [name, entry] : header_.items()) {
      place = name;
      if (name == kMetadata) {
        std::ignore = entry.get<std::map<std::string, std::string>>();
        continue;
      }
      std::ignore = std::pair(entry.at("dtype").get<std::string>(), entry.at("shape").get<Shape>());
      const auto [begin, end] = entry.at("data_offsets").get<Offsets>();
      if (begin > end) throw BadInput(name + " ends before it starts");
      if (end > bytes_.size() - data_start_) {
        throw BadInput(absl::StrFormat("truncated: %s ends at byte %d, and the file has %d", name,
                                       data_start_ + end, bytes_.size()));
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw BadInput(place + " is damaged: " + error.what());
  }
}

std::string Safetensors::Metadata(const std::string& key, const std::string& otherwise) const {
  return Has(kMetadata) ? header_[kMetadata].value(key, otherwise) : otherwise;
}

Safetensors::Shape Safetensors::ShapeOf(const std::string& name) const {
  if (!Has(name)) throw BadInput("the array " + name + " is missing");
  return header_[name]["shape"];
}

template <class T>
std::vector<T> Safetensors::Read(const std::string& name, const char* dtype,
                                 const Shape& shape) const {
  const Shape actual = ShapeOf(name);
  const nlohmann::json& entry = header_[name];
  const auto matches = [](int64_t size, int64_t expected) {
    return size >= 0 && size <= INT32_MAX && (size == expected || expected == kAny);
  };
  if (entry["dtype"] != dtype || !std::ranges::equal(actual, shape, matches)) {
    throw BadInput(absl::StrFormat("%s is %s %s, but should be %s %s", name,
                                   entry["dtype"].get<std::string>(), Describe(actual), dtype,
                                   Describe(shape)));
  }
  const auto [begin, end] = entry["data_offsets"].get<Offsets>();
  double needed = sizeof(T);
  for (const int64_t size : actual) needed *= static_cast<double>(size);
  if (needed != static_cast<double>(end - begin)) {
    throw BadInput(absl::StrFormat("%s has %d bytes, but its shape %s needs %.0f", name,
                                   end - begin, Describe(actual), needed));
  }
  std::vector<T> values((end - begin) / sizeof(T));
  bytes_.copy(reinterpret_cast<char*>(values.data()), end - begin, data_start_ + begin);
  return values;
}

template std::vector<int32_t> Safetensors::Read(const std::string&, const char*,
                                                const Shape&) const;
template std::vector<double> Safetensors::Read(const std::string&, const char*, const Shape&) const;

std::string Safetensors::With(const NamedArrays& replacements) const {
  std::string bytes = bytes_;
  for (const auto& [name, values] : replacements) {
    const auto [begin, end] = header_.at(name)["data_offsets"].get<Offsets>();
    bytes.replace(data_start_ + begin, end - begin, reinterpret_cast<const char*>(values.data()),
                  values.size() * sizeof(double));
  }
  return bytes;
}

}  // namespace rankmux::tools
