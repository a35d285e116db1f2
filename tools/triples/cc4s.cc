#include "tools/triples/cc4s.h"

#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/common/bad_input.h"
#include "yaml-cpp/yaml.h"

namespace rankmux::tools {
namespace {

namespace fs = std::filesystem;

YAML::Node Field(const YAML::Node& node, const std::string& key) {
  if (!node.IsMap() || !node[key]) throw BadInput("it has no " + key);
  return node[key];
}

std::string Text(const YAML::Node& node, const std::string& key) {
  return Field(node, key).as<std::string>();
}

void CheckDescription(const YAML::Node& node, const TriplesSize& job, int tensor) {
  if (Text(node, "type") != "Tensor")
    throw BadInput("its type is " + Text(node, "type") + ", not Tensor");
  if (node["version"] && Text(node, "version") != "100") {
    throw BadInput("its version is " + Text(node, "version") + ", and only 100 is known");
  }
  if (node["nonZeroCondition"] || node["nonZeroConditions"]) {
    throw BadInput("it has a nonZeroCondition, and block-sparse tensors cannot be read");
  }
  const std::string scalar = Text(node, "scalarType"),
                    wanted = job.IsComplex(tensor) ? "Complex64" : "Real64";
  if (scalar != wanted) {
    const bool flag_helps = tensor > RANKMUX_EA && (scalar == "Complex64" || scalar == "Real64");
    throw BadInput(absl::StrFormat("its scalarType is %s, not %s%s", scalar, wanted,
                                   !flag_helps      ? ""
                                   : job.is_complex ? ": leave out --complex"
                                                    : ": add --complex"));
  }
  const YAML::Node dimensions = Field(node, "dimensions");  // A list, or a map from 0, 1, ...
  std::vector<uint64_t> shape(dimensions.size());
  for (size_t i = 0; i < shape.size(); ++i)
    shape[i] = Field(dimensions[i], "length").as<uint64_t>();
  const bool has_all_energies =
      tensor <= RANKMUX_EA && shape == std::vector<uint64_t>(1, job.no + job.nv);
  if (shape != job.ShapeOf(tensor) && !has_all_energies) {
    throw BadInput(absl::StrFormat("its dimensions are %s, but no = %d and nv = %d need %s",
                                   absl::StrJoin(shape, " x "), job.no, job.nv,
                                   absl::StrJoin(job.ShapeOf(tensor), " x ")));
  }
}

// Without a component, a set gives the one that is named after the tensor's indices.
Storage Describe(const fs::path& description, std::string component, const TriplesSize& job,
                 int tensor) {
  const YAML::Node root = YAML::LoadFile(description);
  if (component.empty() && Text(root, "type") == "TensorSet")
    component = kTensorSpecs[tensor].indices;
  const YAML::Node node = component.empty() ? root : Field(Field(root, "components"), component);
  CheckDescription(node, job, tensor);

  const YAML::Node elements = Field(node, "elements");
  const std::string type = Text(elements, "type");
  if (type != "IeeeBinaryFile" && type != "TextFile") {
    throw BadInput("its elements are a " + type + ", not an IeeeBinaryFile or a TextFile");
  }
  const YAML::Node order = elements["rowMajor"];
  return {
      .elements = fs::path(description)
                      .replace_extension(
                          component.empty() ? "elements" : "components." + component + ".elements"),
      .row_major = order && order.Scalar() != "0" && (order.Scalar() == "1" || order.as<bool>()),
      .is_text = type == "TextFile"};
}

}  // namespace

Storage StorageOf(const fs::path& path, const TriplesSize& job, int tensor) {
  fs::path description = path;
  std::string component;
  if (path.extension() == ".elements") {
    description.replace_extension("yaml");
    if (const fs::path set = path.stem().stem();
        set.extension() == ".components" && !fs::exists(description)) {
      component = path.stem().extension().string().substr(1);
      description = (path.parent_path() / set).replace_extension("yaml");
    }
    // A link may have been made for the elements alone.
    if (!fs::exists(description) && fs::is_symlink(path))
      return StorageOf(fs::canonical(path), job, tensor);
  }
  if (description.extension() != ".yaml" || !fs::exists(description)) return {path};
  try {
    return Describe(description, component, job, tensor);
  } catch (const std::runtime_error& error) {
    throw BadInput(description.string() + ": " + error.what());
  }
}

}  // namespace rankmux::tools
