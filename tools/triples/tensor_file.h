#ifndef RANKMUX_TOOLS_TRIPLES_TENSOR_FILE_H_
#define RANKMUX_TOOLS_TRIPLES_TENSOR_FILE_H_

#include <deque>
#include <fstream>
#include <span>
#include <string>

#include "tools/triples/cc4s.h"
#include "tools/triples/sizes.h"

namespace rankmux::tools {

// One tensor of a job, in a raw file or in cc4s's. Errors are thrown, and start with its flag.
class TensorFile {
 public:
  // Checks the size.
  TensorFile(const std::string& path, const TriplesSize& job, int tensor);

  bool row_major() const { return storage_.row_major; }

  // The next doubles.
  void Read(std::span<double> values);

 private:
  void Open(const TriplesSize& job, int tensor);

  const std::string flag_;
  Storage storage_;
  std::ifstream file_;
  std::deque<double> text_;  // What is left of a text file, which is read at once.
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_TENSOR_FILE_H_
