#include "tools/triples/checkpoint.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "base/replace_file.h"
#include "tools/common/bad_input.h"
#include "yaml-cpp/yaml.h"

namespace rankmux::tools {
namespace {

// The checkpoint of a whole job keeps the first version, which every release reads.
constexpr int kVersionOfJob = 1, kVersionOfPart = 2;

template <class T>
T Field(const YAML::Node& file, const std::string& key) {
  T value = {};
  if (file[key] && YAML::convert<T>::decode(file[key], value)) return value;
  throw BadInput("it is damaged: " + key + " is missing or unreadable");
}

Checkpoint Decode(const YAML::Node& file) {
  if (file.IsMap() && file["Iteration"])
    throw BadInput("it is atrip's, which does not say what job it belongs to");
  if (!file.IsMap() || !file["rankmux_checkpoint"]) throw BadInput("it is no checkpoint");
  const int version = Field<int>(file, "rankmux_checkpoint");
  if (version != kVersionOfJob && version != kVersionOfPart) {
    throw BadInput(absl::StrFormat("it has version %d, and this rankmux reads versions %d and %d",
                                   version, kVersionOfJob, kVersionOfPart));
  }
  Checkpoint checkpoint = {.job = {Field<int>(file, "no"), Field<int>(file, "nv"),
                                   Field<bool>(file, "complex"), Field<bool>(file, "ct")},
                           .inputs = Field<std::string>(file, "inputs"),
                           .tuples = Field<uint64_t>(file, "tuples"),
                           .energy = Field<double>(file, "energy"),
                           .energy_ct = Field<double>(file, "energy_ct")};
  if (version == kVersionOfPart)
    checkpoint.part = {Field<uint64_t>(file, "first_tuple"), Field<uint64_t>(file, "end_tuple")};
  if (checkpoint.tuples > checkpoint.all_tuples() ||
      !std::isfinite(checkpoint.energy + checkpoint.energy_ct)) {
    throw BadInput("it is damaged: its tuples or energies are out of range");
  }
  return checkpoint;
}

}  // namespace

std::optional<Checkpoint> ReadCheckpoint(const std::filesystem::path& path) try {
  if (!std::filesystem::exists(path)) return std::nullopt;
  if (!std::filesystem::is_regular_file(path)) throw BadInput("it is no regular file");
  return Decode(YAML::LoadFile(path));
} catch (const std::runtime_error& error) {
  throw BadInput(absl::StrFormat(
      "cannot resume from %s: %s. Remove it, or give --checkpoint-path or --nocheckpoint",
      path.string(), error.what()));
}

void WriteCheckpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  const auto& [job, part, inputs, tuples, energy, energy_ct] = checkpoint;
  const std::string range =
      part ? absl::StrFormat("first_tuple: %d\nend_tuple: %d\n", part->first, part->end) : "";
  // The hash is last, so that a copy that was cut short fits no job.
  const std::string text = absl::StrFormat(
      "rankmux_checkpoint: %d\nno: %d\nnv: %d\ncomplex: %v\nct: %v\n%stuples: %d\n"
      "energy: %.16e\nenergy_ct: %.16e\ninputs: \"%s\"\n",
      part ? kVersionOfPart : kVersionOfJob, job.no, job.nv, job.is_complex, job.with_ct, range,
      tuples, energy, energy_ct, inputs);
  ReplaceFile(path, {text}, Durability::kOnDisk);
}

}  // namespace rankmux::tools
