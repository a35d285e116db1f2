#ifndef RANKMUX_TOOLS_BENCH_PEER_VERDICT_H_
#define RANKMUX_TOOLS_BENCH_PEER_VERDICT_H_

#include <string>

#include "tools/common/output.h"

namespace rankmux::tools {

// A benchmark's exit status. It fails on the first row whose "difference" from the peer is past the
// tolerance, and names that row by its `name_key`.
template <class Rows>
int PeerVerdict(const Rows& rows, const char* name_key, double tolerance) {
  for (const nlohmann::ordered_json& row : rows) {
    if (row.value("difference", 0.0) <= tolerance) continue;
    PrintError("rankmux and the peer disagree on " + row[name_key].get<std::string>());
    return 1;
  }
  return 0;
}

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_PEER_VERDICT_H_
