#include "capture/safetensors.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace rankmux::capture {
namespace {

constexpr char kMetadata[] = "__metadata__";

std::string Describe(const Shape& shape) {
  std::string sizes;
  for (const int64_t size : shape)
    sizes.append(sizes.empty() ? "" : ", ").append(size < 0 ? "any" : std::to_string(size));
  return "[" + sizes + "]";
}

// Without this, the JSON library would cast a real number to the integer that is asked for.
bool RefuseReals(int /*depth*/, nlohmann::json::parse_event_t /*event*/, nlohmann::json& value) {
  if (value.is_number_float()) throw FormatError("the header is damaged: it holds " + value.dump());
  return true;
}

}  // namespace

int64_t ElementsOf(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

uint64_t Safetensors::HeaderEnd(std::string_view start) {
  constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // As the format's own library has it.
  uint64_t header_bytes = 0;
  if (start.size() < kStartBytes)
    throw FormatError(std::format("truncated: {} bytes hold no header", start.size()));
  if (start[sizeof header_bytes] != '{') throw FormatError("not a capture: it has no JSON header");
  std::memcpy(&header_bytes, start.data(), sizeof header_bytes);
  if (header_bytes > kMaxHeaderBytes) {
    throw FormatError(std::format("not a capture: its header needs {} bytes, and the limit is {}",
                                  header_bytes, kMaxHeaderBytes));
  }
  return sizeof header_bytes + header_bytes;
}

Safetensors::Safetensors(std::string bytes) {
  const uint64_t data_start = HeaderEnd(bytes), header_bytes = data_start - sizeof(uint64_t);
  if (data_start > bytes.size()) {
    throw FormatError(std::format("truncated: the header needs {} bytes, and the file has {}",
                                  header_bytes, bytes.size()));
  }

  std::string place = "the header";
  try {
    header_ = nlohmann::json::parse(bytes.substr(sizeof header_bytes, header_bytes), RefuseReals);
    for (const auto& [name, entry] : header_.items()) {
      place = name;
      if (name == kMetadata) {
        std::ignore = entry.get<std::map<std::string, std::string>>();
        continue;
      }
      std::ignore = std::pair(entry.at("dtype").get<std::string>(), entry.at("shape").get<Shape>());
      const auto [begin, end] = entry.at("data_offsets").get<Offsets>();
      if (begin > end) throw FormatError(name + " ends before it starts");
      if (end > bytes.size() - data_start) {
        throw FormatError(std::format("truncated: {} ends at byte {}, and the file has {}", name,
                                      data_start + end, bytes.size()));
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw FormatError(place + " is damaged: " + error.what());
  }
  data_ = std::move(bytes.erase(0, data_start));
}

std::optional<std::string> Safetensors::Metadata(const std::string& key) const {
  if (!Has(kMetadata) || !header_[kMetadata].contains(key)) return std::nullopt;
  return header_[kMetadata][key].get<std::string>();
}

void Safetensors::SetMetadata(const std::string& key, const std::string& value) {
  header_[kMetadata][key] = value;
}

std::vector<std::string> Safetensors::Names() const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : header_.items()) {
    if (name != kMetadata) names.push_back(name);
  }
  return names;
}

Shape Safetensors::ShapeOf(const std::string& name) const {
  if (!Has(name)) throw FormatError("the array " + name + " is missing");
  return header_[name]["shape"];
}

Safetensors::Offsets Safetensors::Locate(const std::string& name, const char* type,
                                         size_t element_bytes, const Shape& shape) const {
  const Shape actual = ShapeOf(name);
  const nlohmann::json& entry = header_[name];
  const auto matches = [](int64_t size, int64_t expected) {
    return size >= 0 && size <= INT32_MAX && (size == expected || expected == kAny);
  };
  if (entry["dtype"] != type || !std::ranges::equal(actual, shape, matches)) {
    throw FormatError(std::format("{} is {} {}, but should be {} {}", name,
                                  entry["dtype"].get<std::string>(), Describe(actual), type,
                                  Describe(shape)));
  }
  const auto [begin, end] = entry["data_offsets"].get<Offsets>();
  auto needed = static_cast<double>(element_bytes);  // An integer could overflow.
  for (const int64_t size : actual) needed *= static_cast<double>(size);
  if (needed != static_cast<double>(end - begin)) {
    throw FormatError(std::format("{} has {} bytes, but its shape {} needs {:.0f}", name,
                                  end - begin, Describe(actual), needed));
  }
  return {begin, end};
}

void Safetensors::Append(const std::string& name, const char* type, const Shape& shape,
                         std::string_view bytes) {
  header_[name] = {{"dtype", type},
                   {"shape", shape},
                   {"data_offsets", {data_.size(), data_.size() + bytes.size()}}};
  data_.append(bytes);
}

void Safetensors::Overwrite(const std::string& name, std::span<const double> values) {
  const auto [begin, end] = header_.at(name)["data_offsets"].get<Offsets>();
  data_.replace(begin, end - begin, reinterpret_cast<const char*>(values.data()),
                values.size_bytes());
}

std::string Safetensors::EncodeHeader() const {
  std::string header = header_.dump();
  header.append(-header.size() % 8, ' ');  // So that the data is aligned.
  const uint64_t length = header.size();
  return header.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
}

}  // namespace rankmux::capture
