#ifndef RANKMUX_PROTO_LEDGER_H_
#define RANKMUX_PROTO_LEDGER_H_

#include <atomic>
#include <cstdint>
#include <string>

namespace rankmux::wire {

// What the ranks of `rankmux run` on a node have done. They count it themselves, in a file that
// they all map, so the figures outlive any rank and the daemon. Zero bytes are an empty ledger.
struct Ledger {
  static constexpr char kFile[] = "ledger";
  static constexpr char kVariable[] = "RANKMUX_LEDGER";

  // Maps the file for good. If that fails the ledger is a private one.
  static Ledger& Map(const std::string& path);

  // The one that kVariable names.
  static Ledger& OfThisProcess();

  std::atomic<uint64_t> served;
  std::atomic<double> queue_seconds, transfer_seconds, kernel_seconds;

  // The CP2K shim's.
  std::atomic<uint64_t> left_to_cpu;
  std::atomic<double> dbm_flops, dbm_flops_served;
  std::atomic<uint32_t> cp2k_ranks;

  std::atomic<uint32_t> notices;

  // Each is told once on a node.
  enum class Notice : uint8_t {
    kNotInterposed,
    kVersion,
    kOpensGpu,
    kNoDaemon,
    kRefused,
    kDataLost,
    kNotRecorded
  };
  bool IsFirst(Notice notice) {
    const uint32_t bit = 1U << static_cast<int>(notice);
    return (notices.fetch_or(bit) & bit) == 0;
  }
};

}  // namespace rankmux::wire

#endif  // RANKMUX_PROTO_LEDGER_H_
