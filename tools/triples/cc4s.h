// cc4s keeps a tensor in NAME.elements and describes it in NAME.yaml. A set of tensors has one
// description, and its elements in NAME.components.KEY.elements.

#ifndef RANKMUX_TOOLS_TRIPLES_CC4S_H_
#define RANKMUX_TOOLS_TRIPLES_CC4S_H_

#include <filesystem>

#include "tools/triples/sizes.h"

namespace rankmux::tools {

struct Storage {
  std::filesystem::path elements;
  bool row_major = false;
  bool is_text = false;
};

// Takes either file of a pair, and throws unless it describes this tensor of the job. Any other
// file is raw, and so are elements without a description.
Storage StorageOf(const std::filesystem::path& path, const TriplesSize& job, int tensor);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_CC4S_H_
