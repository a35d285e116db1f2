#ifndef RANKMUX_TOOLS_TRIPLES_LOADED_JOB_H_
#define RANKMUX_TOOLS_TRIPLES_LOADED_JOB_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rankmux/client.h"
#include "tools/triples/options.h"
#include "tools/triples/tensor_file.h"

namespace rankmux::tools {

// Throws unless the job's files are all there, with the right sizes.
std::vector<TensorFile> OpenFiles(const TriplesOptions& options);

// A job whose tensors are in the daemon. If a restart loses them, their files are read again.
class LoadedJob {
 public:
  // `files` are those of OpenFiles. All other arguments must outlive the object.
  LoadedJob(std::vector<TensorFile> files, const TriplesOptions& options, const Client& client);

  // The hash of the tensors.
  const std::string& inputs() const { return inputs_; }

  // Now and then it calls `progress` with how many of these tuples are done.
  rankmux_triples_result Compute(uint64_t first, uint64_t count,
                                 const std::function<void(uint64_t)>& progress);

 private:
  // Returns work(tensors), after loading them if need be.
  template <class Work>
  auto WithTensors(Work work);

  Tensors Load();

  std::vector<TensorFile> files_;  // Unread, if there are any.
  const TriplesOptions& options_;
  const Client& client_;
  std::string inputs_;
  std::optional<Tensors> tensors_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_LOADED_JOB_H_
