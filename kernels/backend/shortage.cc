#include "kernels/backend/shortage.h"

#include <string_view>

#include "absl/strings/cord.h"
#include "absl/strings/str_format.h"

namespace rankmux {
namespace {

constexpr std::string_view kPayload = "rankmux.Shortage";

}  // namespace

std::optional<Shortage> Shortage::Of(const absl::Status& status) {
  std::optional<absl::Cord> payload = status.GetPayload(kPayload);
  if (!payload) return std::nullopt;
  Shortage shortage;
  payload->Flatten().copy(reinterpret_cast<char*>(&shortage), sizeof shortage);
  return shortage;
}

absl::Status Shortage::AsStatus() const {
  absl::Status status = absl::ResourceExhaustedError(absl::StrFormat(
      "at least %d bytes of device memory are needed, and %d are available", wanted, free));
  status.SetPayload(
      kPayload, absl::Cord(std::string_view(reinterpret_cast<const char*>(this), sizeof *this)));
  return status;
}

}  // namespace rankmux
