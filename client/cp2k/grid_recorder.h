#ifndef RANKMUX_CLIENT_CP2K_GRID_RECORDER_H_
#define RANKMUX_CLIENT_CP2K_GRID_RECORDER_H_

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <tuple>

#include "client/cp2k/capture_file.h"
#include "client/cp2k/list_arguments.h"

namespace rankmux::cp2k {

// Writes one list to a capture, with the first call of each sort. CP2K's own code computes the
// results, so a replay checks rankmux against it. The file is whole after every call.
class GridRecorder {
 public:
  // Whether an integrate has tau, forces and virial.
  using Sort = std::tuple<bool, bool, bool>;

  // Null without --record, and after a rank's first few lists. `list` must outlive the result.
  static std::unique_ptr<GridRecorder> IfWanted(const ListArguments& list);

  GridRecorder(const ListArguments& list, CaptureFile file);

  // `original` is CP2K's list.
  void AddCollocate(void* original, int func, const Buffer& pab);
  void AddIntegrate(void* original, Sort sort, const Buffer* pab, Buffer* const* grids);

 private:
  void AddBasis(const std::string& prefix, const BasisSet& basis);
  CaptureFile::Shape GridShape(int level) const;

  const ListArguments& list_;
  CaptureFile file_;
  int64_t buffer_length_ = 0;  // What the blocks need.
  std::set<int> funcs_;
  std::set<Sort> sorts_;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GRID_RECORDER_H_
