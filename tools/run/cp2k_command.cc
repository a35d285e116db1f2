#include "tools/run/cp2k_command.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/environment.h"

namespace rankmux::tools {
namespace {

namespace fs = std::filesystem;

Words Cp2kProgramsIn(const Words& command) {
  constexpr std::array<std::string_view, 7> kBuilds = {"",      ".psmp", ".ssmp", ".popt",
                                                       ".sopt", ".pdbg", ".sdbg"};
  // A word may be a whole script, as after `sh -c`.
  Words words = absl::StrSplit(absl::StrJoin(command, " "), absl::ByAnyChar(" \t\n;\"'"));
  std::erase_if(words, [&](const fs::path& word) {
    std::error_code missing;
    return (word.stem() != "cp2k" && word.stem() != "cp2k_shell") ||
           std::ranges::count(kBuilds, word.extension().native()) == 0 ||
           fs::is_directory(word, missing);
  });
  return words;
}

fs::path Locate(const std::string& program) {
  if (fs::path(program).has_parent_path()) return program;
  const Words folders = absl::StrSplit(GetEnv("PATH").value_or(""), ':');
  for (const fs::path folder : folders) {
    if (access((folder / program).c_str(), X_OK) == 0) return folder / program;
  }
  return {};
}

bool IsProgramWithoutLoader(const fs::path& path) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing)) return false;
  std::ifstream file(path, std::ios::binary);
  const auto read = [&](auto& record) {
    return file.read(reinterpret_cast<char*>(&record), sizeof record).good();
  };
  Elf64_Ehdr header = {};
  if (!read(header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (int i = 0; i < header.e_phnum; ++i) {
    if (Elf64_Phdr segment = {}; !read(segment) || segment.p_type == PT_INTERP) return false;
  }
  return true;
}

}  // namespace

bool LooksLikeCp2k(const Words& command) { return !Cp2kProgramsIn(command).empty(); }

std::optional<std::string> FindFullyStaticCp2k(const Words& command) {
  for (const std::string& program : Cp2kProgramsIn(command)) {
    if (IsProgramWithoutLoader(Locate(program))) return program;
  }
  return std::nullopt;
}

}  // namespace rankmux::tools
