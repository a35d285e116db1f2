#include "client/cp2k/session.h"

#include <fcntl.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "base/environment.h"
#include "base/file_descriptor.h"
#include "base/system_limits.h"

namespace rankmux::cp2k {
namespace {

using Warning = RunCounters::Warning;

// A client keeps descriptors open: a few, and one for each segment. CP2K must not be left short.
void RequireSpareDescriptors() {
  constexpr size_t kSpare = 48;
  std::vector<FileDescriptor> taken;
  while (taken.size() < kSpare) {
    if (taken.emplace_back(open("/", O_PATH | O_CLOEXEC)).valid()) continue;
    throw Error(RANKMUX_UNAVAILABLE, "CP2K has no descriptors to spare: " + DescribeError(errno));
  }
}

// Never closed: CP2K holds pointers into its memory.
const Client& Connect() {
  static const Client* const client = (RequireSpareDescriptors(), new Client(Client::Connect()));
  return *client;
}

// Warns the user, and returns the reason to count.
Reason Explain(const std::exception& failure, bool is_connected) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  const rankmux_status status = error != nullptr ? error->status() : RANKMUX_RESOURCE_EXHAUSTED;
  if (!is_connected || status == RANKMUX_UNAVAILABLE || status == RANKMUX_INTERNAL) {
    WarnOnce(Warning::kNoDaemon, CauseOf(failure), "CP2K does the work itself from here on");
    return WhyNoDaemon();
  }
  if (status == RANKMUX_DATA_LOST) {
    WarnOnce(Warning::kDataLost, failure.what(), "CP2K redoes that work itself");
    return Reason::kDataLost;
  }
  WarnOnce(Warning::kRefused, CauseOf(failure), "CP2K does such calls itself");
  return status == RANKMUX_RESOURCE_EXHAUSTED ? Reason::kNoMemory : Reason::kRefused;
}

}  // namespace

void WarnOnce(Warning warning, const std::string& cause, const char* consequence) {
  const WritesMayFail no_signal;
  if (GetEnv("RANKMUX_STRICT")) {
    std::fprintf(stderr, "rankmux: %s; stopping, as --strict is set\n", cause.c_str());
    std::exit(1);
  }
  if (!RunCounters::OfThisProcess().IsFirst(warning)) return;
  std::fprintf(stderr, "rankmux: %s; %s\n", cause.c_str(), consequence);
}

Reason WhyNoDaemon() {
  return node::KindCounters::OfThisProcess().has_no_gpu ? Reason::kNoGpu : Reason::kNoDaemon;
}

Attempt TryDaemon(const std::function<void(const Client&)>& work) {
  static std::atomic<bool> lost = false;
  if (lost) return {WhyNoDaemon()};
  const Client* client = nullptr;
  try {
    client = &Connect();
    const auto start = std::chrono::steady_clock::now();
    work(*client);
    return {.seconds =
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  } catch (const std::exception& failure) {
    const Reason reason = Explain(failure, client != nullptr);
    if (reason == WhyNoDaemon()) lost = true;
    return {reason};
  }
}

}  // namespace rankmux::cp2k
