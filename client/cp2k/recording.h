// Where the recorders of `rankmux run --record` put their captures.

#ifndef RANKMUX_CLIENT_CP2K_RECORDING_H_
#define RANKMUX_CLIENT_CP2K_RECORDING_H_

#include <string>

#include "capture/capture.h"

namespace rankmux::cp2k {

bool IsRecording();

// Replaces the file that is named after this process and `label`. If that fails it warns the user,
// and the run goes on. REQUIRES: IsRecording().
void SaveRecording(const capture::Capture& capture, const std::string& label);

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_RECORDING_H_
