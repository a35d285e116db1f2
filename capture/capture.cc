#include "capture/capture.h"

#include <sstream>

#include "base/replace_file.h"

namespace rankmux::capture {
namespace {

constexpr char kVersionKey[] = "rankmux_capture", kKindKey[] = "kind", kRequestsKey[] = "requests";

}  // namespace

Capture::Capture(const std::string& kind) : kind_(kind) {
  arrays_.SetMetadata(kVersionKey, "2");
  arrays_.SetMetadata(kKindKey, kind);
  arrays_.SetMetadata(kRequestsKey, "");
}

Capture Capture::Parse(std::string bytes) {
  Capture capture((Safetensors(std::move(bytes))));
  const std::string version = capture.arrays_.Metadata(kVersionKey).value_or("1");
  if (version == "1") {
    capture.ReadVersion1();
  } else if (version == "2") {
    capture.ReadVersion2();
  } else {
    throw FormatError("it has format version " + version +
                      ", and this rankmux reads versions 1 and 2");
  }
  return capture;
}

void Capture::CheckHeader(std::string_view header) {
  for (const std::string name : {kVersionKey, "tasks", "alpha", "orthorhombic", "atom_positions"}) {
    if (header.find('"' + name + '"') != std::string_view::npos) return;
  }
  throw FormatError("not a capture: it has none of a capture's arrays");
}

// Version 1 names neither its kind nor its requests. It has only two kinds, which the names of the
// arrays tell apart.
void Capture::ReadVersion1() {
  if (arrays_.Has("tasks") || arrays_.Has("alpha")) {
    kind_ = "multiply";
    List("multiply");
    return;
  }
  kind_ = "grid";
  List("create_task_list");
  while (arrays_.Has(NextPrefix("collocate") + "func")) List("collocate");
  while (arrays_.Has(NextPrefix("integrate") + "compute_tau")) List("integrate");
}

void Capture::ReadVersion2() {
  const auto required = [&](const char* key) {
    if (auto value = arrays_.Metadata(key)) return *std::move(value);
    throw FormatError(std::string("it has format version 2, and lacks the metadata key ") + key);
  };
  kind_ = required(kKindKey);
  std::istringstream types(required(kRequestsKey));
  for (std::string type; types >> type;) List(type);
}

std::string Capture::NextPrefix(const std::string& type) const {
  if (requests_.empty()) return "";
  const auto earlier = later_requests_.find(type);
  return type + "." + std::to_string(earlier != later_requests_.end() ? earlier->second : 0) + ".";
}

void Capture::List(const std::string& type) {
  requests_.push_back({type, NextPrefix(type)});
  if (requests_.size() > 1) ++later_requests_[type];
}

std::string Capture::AddRequest(const std::string& type) {
  List(type);
  const std::string listed = arrays_.Metadata(kRequestsKey).value_or("");
  arrays_.SetMetadata(kRequestsKey, listed.empty() ? type : listed + " " + type);
  return requests_.back().prefix;
}

void Capture::Save(const std::string& path) const {
  ReplaceFile(path, {arrays_.EncodeHeader(), arrays_.data()});
}

}  // namespace rankmux::capture
