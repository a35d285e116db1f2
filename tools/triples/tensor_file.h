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
  // Checks the size. For ei or ea, the file may have the energies of all orbitals.
  TensorFile(const std::string& path, const TriplesSize& job, int tensor);

  rankmux_tensor tensor() const { return tensor_; }
  const std::string& flag() const { return flag_; }
  bool row_major() const { return storage_.row_major; }

  // The next doubles.
  void Read(std::span<double> values);

 private:
  void Open(const TriplesSize& job, int tensor);

  const rankmux_tensor tensor_;
  const std::string flag_;
  Storage storage_;
  std::ifstream file_;
  std::deque<double> text_;  // What is left of a text file, which is read at once.
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_TENSOR_FILE_H_
