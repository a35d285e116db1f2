#ifndef RANKMUX_CLIENT_CP2K_RECORDER_H_
#define RANKMUX_CLIENT_CP2K_RECORDER_H_

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "client/cp2k/list_arguments.h"
#include "nlohmann/json.hpp"

namespace rankmux::cp2k {

// Writes one list to a capture, with the first call of each sort. CP2K's own code computes the
// results, so a replay checks rankmux against it. The file is whole after every call.
class Recorder {
 public:
  // Whether an integrate has tau, forces and virial.
  using Sort = std::tuple<bool, bool, bool>;

  // Null without --record, and after a rank's first few lists. `list` must outlive the result.
  static std::unique_ptr<Recorder> IfWanted(const ListArguments& list);

  Recorder(const ListArguments& list, std::string path);

  // `original` is CP2K's list.
  void AddCollocate(void* original, int func, const Buffer& pab);
  void AddIntegrate(void* original, Sort sort, const Buffer* pab, Buffer* const* grids);

 private:
  using Shape = std::vector<int64_t>;

  template <class T>
  void Add(const std::string& name, const T* values, const Shape& shape);
  void AddScalar(const std::string& name, int value) { Add(name, &value, {1}); }
  void AddBasis(const std::string& prefix, const BasisSet& basis);
  Shape GridShape(int level) const;
  void Save() const;

  const ListArguments& list_;
  const std::string path_;
  int64_t buffer_length_ = 0;  // What the blocks need.
  std::set<int> funcs_;
  std::set<Sort> sorts_;
  nlohmann::json header_ = {{"__metadata__", {{"rankmux_capture", "1"}}}};
  std::string data_;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_RECORDER_H_
