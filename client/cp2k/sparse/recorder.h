#ifndef RANKMUX_CLIENT_CP2K_SPARSE_RECORDER_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_RECORDER_H_

#include <cstdint>
#include <string>

#include "capture/capture.h"
#include "client/cp2k/sparse/call.h"
#include "client/cp2k/sparse/remote_product.h"

namespace rankmux::cp2k::sparse {

// Captures a whole product in one file, which the leader writes. All methods are collective.
class Recorder {
 public:
  // Takes the inputs.
  Recorder(const Call& call, const Operands& operands);

  // Takes the result, once the library has computed it. Only the leader's label counts.
  void Finish(const std::string& label);

 private:
  void AddBlocks(const std::string& name, const LocalBlocks& blocks);

  const Call& call_;
  capture::Capture capture_{"sparse"};
  bool is_too_large_ = false;
};

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_RECORDER_H_
