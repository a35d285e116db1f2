#include "kernels/pw/validation.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "kernels/pw/waves.h"

namespace rankmux::pw {
namespace {

std::string Text(const Int3& size) { return absl::StrJoin(size, " x "); }

absl::Status CheckBox(const Box& box, const Int3& size) {
  for (int axis = 0; axis < 3; ++axis) {
    if (box.first[axis] < 0 || box.first[axis] >= size[axis])
      return Invalid("a box has first[%d] = %d, outside 0..%d", axis, box.first[axis],
                     size[axis] - 1);
    if (box.extent[axis] < 0 || box.extent[axis] > kMaxPeriods * size[axis])
      return Invalid("a box has extent[%d] = %d, outside 0..%d", axis, box.extent[axis],
                     kMaxPeriods * size[axis]);
  }
  if (PointsOf(box.extent) > kMaxPoints)
    return Invalid("a box has %s points, and the limit is %d", Text(box.extent), kMaxPoints);
  if (PointsOf(box.extent) != std::ssize(box.values))
    return Invalid("a box has %s points, and %d values", Text(box.extent), box.values.size());
  return absl::OkStatus();
}

absl::Status CheckCoefficients(const Field& field, Role role) {
  if (!field.boxes.empty()) return Invalid("it has both boxes and waves");
  if (field.size != field.waves->size())
    return Invalid("npts is %s, and its waves have %s", Text(field.size),
                   Text(field.waves->size()));
  const std::span<const int64_t> lengths = field.waves->list_lengths();
  if (field.coefficients.size() != lengths.size())
    return Invalid("it has %d lists of coefficients, and its waves have %d",
                   field.coefficients.size(), lengths.size());
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (role == Role::kOutput && field.coefficients[i].empty()) continue;
    if (std::ssize(field.coefficients[i]) != 2 * lengths[i])
      return Invalid("coefficients[%d] has %d doubles, for %d waves", i,
                     field.coefficients[i].size(), lengths[i]);
  }
  return absl::OkStatus();
}

absl::Status CheckField(const Field& field, Role role) {
  RETURN_IF_ERROR(CheckSize(field.size));
  if (!field.is_real()) return CheckCoefficients(field, role);
  if (!field.coefficients.empty()) return Invalid("it has coefficients, and names no waves");
  if (field.boxes.size() > kMaxParts)
    return Invalid("it has %d boxes, and the limit is %d", field.boxes.size(), kMaxParts);
  for (const Box& box : field.boxes) RETURN_IF_ERROR(CheckBox(box, field.size));
  return absl::OkStatus();
}

absl::Status CheckTerms(std::string_view name, const std::vector<Term>& terms, Role role) {
  if (terms.empty() || terms.size() > kMaxTerms)
    return Invalid("%s has %d terms, outside 1..%d", name, terms.size(), kMaxTerms);
  for (size_t i = 0; i < terms.size(); ++i) {
    const std::string term = absl::StrFormat("%s[%d]", name, i);
    if (terms[i].derivative < kNoDerivative || terms[i].derivative > 2)
      return Invalid("%s: derivative is %d, outside 0..2", term, terms[i].derivative);
    RETURN_IF_ERROR(Check(term, terms[i].field, role));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSize(const Int3& size) {
  if (std::ranges::min(size) < 1 || std::ranges::max(size) > kMaxAxisPoints)
    return Invalid("npts is %s, and each must lie in 1..%d", Text(size), kMaxAxisPoints);
  if (PointsOf(size) > kMaxPoints)
    return Invalid("npts is %s, and the limit is %d points", Text(size), kMaxPoints);
  return absl::OkStatus();
}

absl::Status Check(std::string_view name, const Field& field, Role role) {
  const absl::Status status = CheckField(field, role);
  return status.ok() ? status : Invalid("%s: %s", name, status.message());
}

absl::Status Check(const Transform& transform) {
  RETURN_IF_ERROR(CheckTerms("inputs", transform.inputs, Role::kInput));
  return CheckTerms("outputs", transform.outputs, Role::kOutput);
}

}  // namespace rankmux::pw
