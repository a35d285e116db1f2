#ifndef RANKMUX_NODE_KIND_COUNTERS_H_
#define RANKMUX_NODE_KIND_COUNTERS_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

namespace rankmux::node {

// The kinds of CP2K's work that `rankmux run --offload` names. Both lists grow only at their ends.
enum class Kind : uint8_t { kGrid, kDbm, kDbcsr, kPw, kXc, kDense };
inline constexpr std::array kKindNames = {"grid", "dbm", "dbcsr", "pw", "xc", "dense"};

// The variable that gives ranks the mode of a kind, such as RANKMUX_DBM. Unset, it means "auto".
std::string ModeVariable(Kind kind);

// Set for ranks if their launcher knows already that they will have no daemon.
inline constexpr char kNoDaemonVariable[] = "RANKMUX_NO_DAEMON";

// Set for ranks by --all-ranks.
inline constexpr char kAllRanksVariable[] = "RANKMUX_ALL_RANKS";

// Set for ranks by --try-release.
inline constexpr char kTryReleaseVariable[] = "RANKMUX_TRY_RELEASE";

// Set for ranks by --strict.
inline constexpr char kStrictVariable[] = "RANKMUX_STRICT";

// Set for ranks by --record, to the folder.
inline constexpr char kRecordVariable[] = "RANKMUX_RECORD";

// Set for ranks by --verify.
inline constexpr char kVerifyVariable[] = "RANKMUX_VERIFY";

// Why a call was left to CP2K. Scripts depend on the names. Both lists grow only at their ends.
enum class Reason : uint8_t {
  kSwitchedOff,
  kTooSmall,
  kNoGpu,
  kNoDaemon,
  kRefused,
  kNoMemory,
  kDataLost,
  kUnknownRelease,
  kGpuBuild,
  kBackendReference,
  kBackendDgemm,
  kOtherRanks,
  kCpuBackend,
  kUnsupported,
  kDiffers,
  kNoLibrary,
  kNoSolution,
  kSeveralNodes,
};
inline constexpr std::array kReasonNames = {
    "switched off",  "too small",          "no GPU",          "no daemon",   "refused",
    "no memory",     "data lost",          "unknown release", "GPU build",   "BACKEND REFERENCE",
    "BACKEND DGEMM", "ranks out of reach", "CPU back end",    "unsupported", "results differ",
    "no library",    "no solution",        "several nodes"};

// What the CP2K ranks of one run on a node have done, by kind; see shared_counters.h. The file lies
// beside that of RunCounters, and its suffix has the version of this layout.
struct KindCounters {
  static constexpr char kSuffix[] = ".kinds1";

  struct OfKind {
    std::atomic<uint64_t> served;
    std::atomic<double> seconds;                     // In those calls.
    std::array<std::atomic<uint64_t>, 30> declined;  // By Reason.

    // With --verify: the largest difference from CP2K's results, and the calls past the tolerance.
    std::atomic<double> largest_difference;
    std::atomic<uint64_t> wrong;

    // Of group calls: what the node has received from others, and what has crossed its buses.
    std::atomic<uint64_t> network_bytes, bus_bytes;
  };

  static KindCounters& OfThisProcess();

  OfKind& operator[](Kind kind) { return kinds[static_cast<size_t>(kind)]; }

  std::array<OfKind, 15> kinds;

  // These two are written by launchers.
  std::atomic<bool> has_no_gpu;
  std::atomic<uint64_t> failed_devices;  // Those that are given up; a bit for each hash of an id.
};
static_assert(kKindNames.size() <= 15 && kReasonNames.size() <= 30);

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_KIND_COUNTERS_H_
