#ifndef RANKMUX_CLIENT_CP2K_GRID_RECORDER_H_
#define RANKMUX_CLIENT_CP2K_GRID_RECORDER_H_

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <tuple>

#include "capture/capture.h"
#include "client/cp2k/grid/list_arguments.h"

namespace rankmux::cp2k {

// Writes one list to a capture, with the first collocate of each func and the first integrate of
// each variant. CP2K's own code computes the results, so a replay checks rankmux against it. The
// file is whole after every call.
class GridRecorder {
 public:
  // Whether an integrate has tau, forces and virial.
  using Variant = std::tuple<bool, bool, bool>;

  // Null without --record, and after a rank's first few lists. `list` must outlive the result.
  static std::unique_ptr<GridRecorder> IfWanted(const ListArguments& list);

  GridRecorder(const ListArguments& list, std::string label);

  void AddCollocate(void* cp2k_list, int func, const Buffer& pab);
  void AddIntegrate(void* cp2k_list, Variant variant, const Buffer* pab, Buffer* const* grids);

 private:
  void AddBasis(const std::string& prefix, const BasisSet& basis);
  capture::Shape GridShape(int level) const;

  const ListArguments& list_;
  const std::string label_;
  capture::Capture capture_{"grid"};
  capture::Safetensors& file_ = capture_.arrays();
  int64_t buffer_length_ = 0;  // The doubles that the blocks take in pab and hab.
  std::set<int> funcs_;
  std::set<Variant> variants_;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GRID_RECORDER_H_
