// The releases of CP2K that the shim knows, and all that differs between them. For a new one,
// releases/compare.py tells what has changed in its source.

#ifndef RANKMUX_CLIENT_CP2K_RELEASES_H_
#define RANKMUX_CLIENT_CP2K_RELEASES_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace rankmux::cp2k {

using ReleaseNumber = std::pair<int64_t, int64_t>;  // 2024.2 is {2024, 2}.

// Where the shim reads the plane-wave types that have no accessor, in bytes.
struct PwOffsets {
  size_t grid_bytes;  // pw_grid_type
  int grid_npts, grid_steps, grid_inverse_steps, grid_point_volume, grid_communicator;
  size_t level_bytes;  // realspace_grid_type
  int level_layout, level_values;
  int layout_grid;    // realspace_grid_desc_type
  size_t pool_bytes;  // pw_pool_type
  int pool_grid;
  int poisson_must_rebuild, poisson_solver;  // pw_poisson_type
};

inline constexpr PwOffsets kPwOffsets = {1888, 40,  120, 192, 272, 960, 448,
                                         0,    336, 0,   48,  8,   12,  32};

// The same for cp_fm_type, and for the cp_fm_struct_type that it points to, in all known releases.
inline constexpr struct {
  int layout = 64, values = 72;
  int layout_descriptor = 16;
} kFmOffsets;

// One row holds from its release up to that of the next row.
struct Layouts {
  ReleaseNumber first_release;

  int dbm_shard_data_offset;   // Of dbm::ShardData in a shard.
  int dbm_full_batch;          // A shorter batch is a shard's last of the tick.
  bool dbm_batch_has_options;  // If not, that argument holds garbage.
  bool dbm_filters_by_float;   // It compares a norm that is rounded to float with eps.
  bool dbm_counts_own_flops;   // If not, it tells the mean of all ranks.

  const PwOffsets* pw;  // Null before 2024.2, where all plane-wave arrays have one type.
  bool xc_has_weights;  // The functional's routines take a `weights` argument.
};

inline constexpr std::array kLayouts = {
    Layouts{{2023, 2}, 40, 10000, false, true, false, nullptr, false},
    Layouts{{2024, 2}, 40, 10000, false, false, false, &kPwOffsets, false},
    Layouts{{2025, 2}, 32, 30000, false, false, true, &kPwOffsets, false},
    Layouts{{2026, 1}, 32, 30000, true, false, true, &kPwOffsets, false},
    Layouts{{2026, 2}, 32, 30000, true, false, true, &kPwOffsets, true},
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

  // Whether it is later than all of those.
  bool IsNewer() const { return !IsKnown() && number_ >= kLastKnownRelease; }

  // The last known release that is not after it, if there is one.
  Release Predecessor() const {
    Release release = *this;
    release.number_ = std::min(number_, kLastKnownRelease);
    release.is_development_ = false;
    return release;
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

// A build with any of these among its `cp2kflags` opens the GPU itself.
inline constexpr std::array kGpuBuildFlags = {"offload_cuda", "offload_hip", "offload_opencl",
                                              "dbcsr_acc"};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_RELEASES_H_
