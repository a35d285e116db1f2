// Lets programs and the library be built against different releases of rankmux.h.

#ifndef RANKMUX_CLIENT_CORE_DESCRIPTOR_H_
#define RANKMUX_CLIENT_CORE_DESCRIPTOR_H_

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>

#include "proto/version.h"
#include "rankmux/error.h"
#include "rankmux/rankmux.h"

namespace rankmux::client {

// The sizeof of a descriptor in the release that brought it, which never changes. The file that
// encodes a descriptor specialises this for it.
template <class Desc>
inline constexpr size_t kFirstSize = 0;

// Returns a program's descriptor as this release has it. Fields that an older program lacks are
// zero. Those that a newer one has besides must be zero, since they could not be honoured.
template <class Desc>
Desc Upgraded(const Desc* given, size_t first_size) {
  constexpr size_t kFarTooLarge = 1024;
  const size_t size = given->size;
  if (size < first_size || size >= kFarTooLarge) {
    throw Error(RANKMUX_INVALID_ARGUMENT, "desc.size is " + std::to_string(size) +
                                              ", not the descriptor's sizeof, " +
                                              std::to_string(sizeof(Desc)));
  }
  const auto* bytes = reinterpret_cast<const char*>(given);
  const size_t known = std::min(size, sizeof(Desc));
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; })) {
    throw Error(RANKMUX_FAILED_PRECONDITION,
                "desc.size is " + std::to_string(size) + ", and a field is set past the " +
                    std::to_string(known) + " bytes that librankmux " + wire::kVersion + " knows");
  }
  Desc desc = {};
  std::memcpy(&desc, bytes, known);
  return desc;
}

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_DESCRIPTOR_H_
