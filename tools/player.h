// Makes the calls of a capture, with buffers in shared memory as a rank would have them.

#ifndef RANKMUX_TOOLS_PLAYER_H_
#define RANKMUX_TOOLS_PLAYER_H_

#include <cstddef>
#include <map>
#include <string>

#include "rankmux/client.h"
#include "tools/capture/capture.h"

namespace rankmux::tools {

struct Playback {
  size_t calls = 0;  // Whose results are on record.
  size_t tasks = 0;
  std::map<std::string, double> seconds;  // By the kind of call.
  NamedArrays computed;
};

Playback Play(const Client& client, const GridCapture& capture);
Playback Play(const Client& client, const MultiplyCapture& capture);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_PLAYER_H_
