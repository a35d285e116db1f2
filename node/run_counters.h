#ifndef RANKMUX_NODE_RUN_COUNTERS_H_
#define RANKMUX_NODE_RUN_COUNTERS_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace rankmux::node {

// What the ranks of one run on a node have done. They count it themselves; see shared_counters.h.
//
// Launchers and ranks of different releases share this file, so no member may move or be added. New
// counters need a file of their own.
struct RunCounters {
  static constexpr char kVariable[] = "RANKMUX_LEDGER";  // The file's path, for ranks.
  static constexpr size_t kBytes = 64;                   // The lists of device_list.h follow.

  // The counters in the file that kVariable names.
  static RunCounters& OfThisProcess();

  std::atomic<uint64_t> served;
  std::atomic<double> queue_seconds, transfer_seconds, kernel_seconds;

  // These are counted by the CP2K shim.
  std::atomic<uint64_t> left_to_cpu;
  std::atomic<double> dbm_flops, dbm_flops_served;
  std::atomic<uint32_t> cp2k_ranks;

  std::atomic<uint32_t> warnings;  // A bit for each that has been printed.

  // Each is printed once on a node.
  enum class Warning : uint8_t {
    kNotInterposed,
    kVersion,
    kOpensGpu,
    kNoDaemon,
    kRefused,
    kDataLost,
    kNotRecorded,
    kBypassed,
    kLacksFlag,
    kDiffers,
    kNoLibrary,
    kNoDenseLibrary,
    kPassedOver,
    kFailedTrial
  };

  // True for the first caller on the node.
  bool IsFirst(Warning warning) {
    const uint32_t bit = 1U << static_cast<int>(warning);
    return (warnings.fetch_or(bit) & bit) == 0;
  }
};

static_assert(sizeof(RunCounters) == RunCounters::kBytes);

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_RUN_COUNTERS_H_
