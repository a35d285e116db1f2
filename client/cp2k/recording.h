// Where the recorders of `rankmux run --record` put their captures.

#ifndef RANKMUX_CLIENT_CP2K_RECORDING_H_
#define RANKMUX_CLIENT_CP2K_RECORDING_H_

#include <optional>
#include <string>

#include "capture/capture.h"
#include "node/kind_counters.h"

namespace rankmux::cp2k {

bool IsRecording();

// Counts a product. With --record it returns a label for the 1st, 4th, 16th, ... of a kind, so that
// a few files span a long run.
std::optional<std::string> LabelOfNextProduct(node::Kind kind);

// Replaces the file that is named after this process and `label`. If that fails it warns the user,
// and the run goes on. REQUIRES: IsRecording().
void SaveRecording(const capture::Capture& capture, const std::string& label);

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_RECORDING_H_
