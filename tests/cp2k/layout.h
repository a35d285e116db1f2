// Starts the ranks of a job on pretended nodes, which are folders for sockets.

#ifndef RANKMUX_TESTS_CP2K_LAYOUT_H_
#define RANKMUX_TESTS_CP2K_LAYOUT_H_

#include <string>

#include "absl/strings/str_split.h"
#include "tests/support/installation.h"

namespace rankmux::testing {

// A layout, such as "a0 a1 b", has a word for each rank: the letter of its node, and then
//
//   nothing   for the CPU back end
//   a digit   for that mock GPU
//   "-"       for no GPU
//   "!"       for no rankmux
//   "?"       for a folder that cannot be used
class Layout {
 public:
  explicit Layout(const std::string& text) : ranks_(absl::StrSplit(text, ' ')) {}

  int size() const { return static_cast<int>(ranks_.size()); }

  // What comes before the program of each rank.
  std::vector<Words> Launchers(const Words& flags) const {
    std::vector<Words> launchers;
    for (const std::string& rank : ranks_) {
      const std::string node = rank.substr(0, 1), gpu = rank.substr(1);
      launchers.push_back(gpu == "!"
                              ? Words()
                              : Words{"env",
                                      "RANKMUX_DIR=" + (gpu == "?" ? "/dev/null/" + node
                                                                   : (folder_ / node).string()),
                                      "CUDA_VISIBLE_DEVICES=" + (gpu == "-" ? "" : gpu),
                                      installation_.rankmux(), "run", "--cp2k", "--backend",
                                      gpu.empty() ? "cpu" : "auto", "--summary",
                                      folder_ / (node + ".json")} +
                                    flags + Words{"--"});
    }
    return launchers;
  }

  std::string nodes() const {
    std::string letters;
    for (const std::string& rank : ranks_) {
      if (letters.find(rank[0]) == std::string::npos) letters += rank[0];
    }
    return letters;
  }

  nlohmann::json KindsOn(char node) const {
    return nlohmann::json::parse(ReadFile(folder_ / (std::string(1, node) + ".json")))["kinds"];
  }

 private:
  const Words ranks_;
  const Node installation_{Node::Gpus::kMock};
  const std::filesystem::path folder_ = NewFolder();
};

// The arguments with which mpirun starts one rank of `program` behind each of the launchers.
inline Words EachRank(const std::vector<Words>& launchers, const Words& program) {
  Words words;
  for (const Words& launcher : launchers)
    words = words + Words{":", "-n", "1"} + launcher + program;
  return {words.begin() + 1, words.end()};
}

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_CP2K_LAYOUT_H_
