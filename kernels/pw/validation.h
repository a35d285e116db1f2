// What an engine may take for granted. Each check fails with kInvalidArgument.

#ifndef RANKMUX_KERNELS_PW_VALIDATION_H_
#define RANKMUX_KERNELS_PW_VALIDATION_H_

#include <string_view>

#include "absl/status/status.h"
#include "kernels/pw/field.h"

namespace rankmux::pw {

enum class Role : uint8_t { kInput, kOutput };

absl::Status CheckSize(const Int3& size);

// `name` stands for the field in an error.
absl::Status Check(std::string_view name, const Field& field, Role role = Role::kInput);

absl::Status Check(const Transform& transform);

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_VALIDATION_H_
