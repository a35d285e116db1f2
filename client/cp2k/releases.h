// The releases of CP2K that the shim knows, and all that differs between them.

#ifndef RANKMUX_CLIENT_CP2K_RELEASES_H_
#define RANKMUX_CLIENT_CP2K_RELEASES_H_

#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace rankmux::cp2k {

using ReleaseNumber = std::pair<int64_t, int64_t>;  // 2024.2 is {2024, 2}.

// One row holds from its release up to that of the next row.
struct Layouts {
  ReleaseNumber first_release;

  int dbm_shard_data_offset;   // Of dbm::ShardData in a shard.
  int dbm_full_batch;          // A shorter batch is a shard's last of the tick.
  bool dbm_batch_has_options;  // If not, that argument holds garbage.
  bool dbm_filters_by_float;   // It compares a norm that is rounded to float with eps.
  bool dbm_counts_own_flops;   // If not, it tells the mean of all ranks.
};

inline constexpr std::array kLayouts = {
    Layouts{{2023, 2}, 40, 10000, false, true, false},
    Layouts{{2024, 2}, 40, 10000, false, false, false},
    Layouts{{2025, 2}, 32, 30000, false, false, true},
    Layouts{{2026, 1}, 32, 30000, true, false, true},
};
inline constexpr ReleaseNumber kLastKnownRelease = {2026, 2};

// For messages.
inline std::string KnownReleases() {
  const auto text = [](ReleaseNumber number) {
    return std::to_string(number.first) + "." + std::to_string(number.second);
  };
  return text(kLayouts.front().first_release) + " to " + text(kLastKnownRelease);
}

class Release {
 public:
  // Takes what cp2k_get_version says.
  explicit Release(const std::string& version) {
    constexpr std::string_view kPrefix = "CP2K version ";
    if (!version.starts_with(kPrefix)) return;
    char* dot = nullptr;
    const int64_t year = std::strtol(&version[kPrefix.size()], &dot, 10);
    if (*dot == '.') number_ = {year, std::strtol(dot + 1, nullptr, 10)};
    is_development_ = version.find("Development") != std::string::npos;
  }

  // Whether it is a known release, or lies between two.
  bool IsKnown() const {
    return number_ >= kLayouts.front().first_release &&
           (is_development_ ? number_ < kLastKnownRelease : number_ <= kLastKnownRelease);
  }

  // Null unless it is a known release. A development version may have the layouts of either of its
  // neighbours.
  const Layouts* layouts() const {
    if (!IsKnown() || is_development_) return nullptr;
    const Layouts* row = &kLayouts.back();
    while (row->first_release > number_) --row;
    return row;
  }

 private:
  ReleaseNumber number_;
  bool is_development_ = false;  // It bears the number of the release before it.
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_RELEASES_H_
