// Counters in a file that the launchers and ranks of a run all map. They start at zero, and outlive
// any rank and the daemon.

#ifndef RANKMUX_NODE_SHARED_COUNTERS_H_
#define RANKMUX_NODE_SHARED_COUNTERS_H_

#include <cstddef>
#include <string>

namespace rankmux::node {

// For a launcher: makes sure that the file exists and has room for so many bytes, so that using a
// mapping of it cannot raise SIGBUS. Throws std::system_error.
void ReserveFile(const std::string& path, size_t bytes);

// Maps the start of such a file, and never unmaps it. Null if that fails.
void* MapFile(const std::string& path, size_t bytes);

// The counters at the start of a file. If it cannot be mapped, they are private to this process.
template <class Counters>
Counters& MapCounters(const std::string& path) {
  static Counters own;
  void* data = MapFile(path, sizeof(Counters));
  return data != nullptr ? *static_cast<Counters*>(data) : own;
}

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_SHARED_COUNTERS_H_
