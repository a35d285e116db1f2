#include "client/cp2k/session.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "base/environment.h"

namespace rankmux::cp2k {

void WarnOnce(RunCounters::Warning warning, const std::string& cause, const char* consequence) {
  if (GetEnv("RANKMUX_STRICT")) {
    std::fprintf(stderr, "rankmux: %s; stopping, as --strict is set\n", cause.c_str());
    std::exit(1);
  }
  if (!RunCounters::OfThisProcess().IsFirst(warning)) return;
  std::fprintf(stderr, "rankmux: %s; %s\n", cause.c_str(), consequence);
}

bool TryDaemon(const std::function<void(const Client&)>& work) {
  static std::atomic<bool> lost = false;
  if (lost) return false;
  const Client* client = nullptr;
  try {
    // Never closed: CP2K holds pointers into its memory.
    static const Client* const connected = new Client(Client::Connect());
    client = connected;
    work(*client);
    return true;
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (client == nullptr || (error != nullptr && (error->status() == RANKMUX_UNAVAILABLE ||
                                                   error->status() == RANKMUX_INTERNAL))) {
      lost = true;
      WarnOnce(RunCounters::Warning::kNoDaemon, failure.what(),
               "CP2K does the work itself from here on");
    } else if (error != nullptr && error->status() == RANKMUX_DATA_LOST) {
      WarnOnce(RunCounters::Warning::kDataLost, failure.what(), "CP2K redoes that work itself");
    } else {
      WarnOnce(RunCounters::Warning::kRefused, failure.what(), "CP2K does such calls itself");
    }
    return false;
  }
}

}  // namespace rankmux::cp2k
