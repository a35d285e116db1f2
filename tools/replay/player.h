// A player makes the calls of a capture, with buffers in shared memory as a rank would have them.

#ifndef RANKMUX_TOOLS_REPLAY_PLAYER_H_
#define RANKMUX_TOOLS_REPLAY_PLAYER_H_

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "base/registry.h"
#include "rankmux/client.h"
#include "tools/workloads/capture_files.h"
#include "tools/workloads/recording.h"

namespace rankmux::tools {

struct Playback {
  size_t calls = 0;  // Those whose results the capture holds.
  size_t tasks = 0;
  std::map<std::string, double> seconds;  // By the type of call.
  NamedArrays computed;                   // By the names of the recorded results.
};

struct Player {
  template <class Kind>
  Player(Kind capture, Playback (*play_kind)(const Client&, const Kind&)) {
    const auto shared = std::make_shared<const Kind>(std::move(capture));
    recording = shared;
    play = [=](const Client& client) { return play_kind(client, *shared); };
  }

  std::shared_ptr<const Recording> recording;
  std::function<Playback(const Client&)> play;
};

// Each kind of work registers, under its name, how to make a player for one of its files.
using PlayerRegistration = Registration<Player (*)(const CaptureFile&)>;

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_REPLAY_PLAYER_H_
