#ifndef RANKMUX_BASE_HOST_MEMORY_H_
#define RANKMUX_BASE_HOST_MEMORY_H_

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "absl/status/status.h"

namespace rankmux {

// What this process can still take without being killed: the least that the node and its control
// groups, such as a Slurm job's, have left. Caches of files count as free. Tests give a `root`.
uint64_t AvailableHostBytes(const std::filesystem::path& root = "/");

// Fails with kResourceExhausted, naming `what`, if `bytes` exceed that. Less than 8 MiB always
// passes.
absl::Status CheckHostRoom(std::string_view what, double bytes);

}  // namespace rankmux

#endif  // RANKMUX_BASE_HOST_MEMORY_H_
