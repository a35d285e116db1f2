#ifndef RANKMUX_BASE_REPLACE_FILE_H_
#define RANKMUX_BASE_REPLACE_FILE_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace rankmux {

enum class Durability : uint8_t { kInCache, kOnDisk };

// Writes the parts, end to end, to a temporary file, and renames that to `path`. So a reader finds
// the old contents or the new, and never a mix. Throws std::system_error, and leaves `path` as it
// was. A device or a pipe, such as /dev/stdout, is appended to. With kOnDisk the promise holds even
// if the node crashes.
void ReplaceFile(const std::string& path, std::initializer_list<std::string_view> parts,
                 Durability durability = Durability::kInCache);

}  // namespace rankmux

#endif  // RANKMUX_BASE_REPLACE_FILE_H_
