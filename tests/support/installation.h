// The installed programs and the test data. Daemons take the GPU if the machine has one.

#ifndef RANKMUX_TESTS_SUPPORT_INSTALLATION_H_
#define RANKMUX_TESTS_SUPPORT_INSTALLATION_H_

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tests/support/process.h"

// Declares `name` as the folder of the full data sets, or skips the test.
#define REQUIRE_FULL_DATA(name)                                                    \
  if (std::getenv("RANKMUX_TEST_DATA") == nullptr) {                               \
    GTEST_SKIP() << "RANKMUX_TEST_DATA is not set, so the full data is not there"; \
  }                                                                                \
  const std::filesystem::path name = std::getenv("RANKMUX_TEST_DATA")

namespace rankmux::testing {

using ::testing::HasSubstr;

inline std::string Installed(const std::string& file) {
  return std::filesystem::absolute("install/" + file);
}

inline std::string SmallCapture(const std::string& name) {
  return "tests/data/" + name + ".safetensors";
}

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Matches an Outcome with this status, whose stderr holds the text.
MATCHER_P2(Exits, status, complaint, "") {
  return arg.status == status && arg.err.find(complaint) != std::string::npos;
}
inline auto Succeeds() { return Exits(0, ""); }
void PrintTo(const Outcome& outcome, std::ostream* out);

inline bool HasGpu() { return std::filesystem::exists("/dev/nvidiactl"); }

inline const Words kBackends = {"cpu", "cuda", "hip", "opencl"};

// Fails if the back end has no device here.
inline Outcome ListDevices(const std::string& backend, const Words& environment = {}) {
  return Process({Installed("bin/rankmuxd"), "--list-devices", "--backend", backend}, environment)
      .Wait();
}

// A node with a TMPDIR of its own, in which nothing may be left at the end.
class Node {
 public:
  // All but kReal use a copy of the installation, with a space in its path, in which a plug-in of
  // tests/mocks replaces that for CUDA:
  //
  //   kMock       mock_gpu.cc, for which each name in CUDA_VISIBLE_DEVICES is a GPU
  //   kDisguised  the same, and daemons preload disguise_opencl.c, which a launcher would not pass
  //   kEmulated   the GPU's kernels on the emulator
  //   kSabotaged  the real plug-in, with the faults of saboteur.cu
  enum class Gpus : uint8_t { kReal, kMock, kDisguised, kEmulated, kSabotaged };

  explicit Node(Gpus gpus = Gpus::kReal);
  ~Node();

  // Starts the rankmux command.
  std::unique_ptr<Process> Start(const Words& arguments, const Words& environment = {}) const;
  Outcome Run(const Words& arguments, const Words& environment = {}) const {
    return Start(arguments, environment)->Wait();
  }

  // Waits until a daemon answers.
  nlohmann::json Status(const Words& environment = {}) const;

  // Kills the daemon, and waits for its successor unless all three restarts have been used.
  void KillDaemon(const Words& environment = {}) const;

  const std::string& rankmux() const { return rankmux_; }
  const std::filesystem::path& temporary() const { return temporary_; }
  bool IsClean() const { return std::filesystem::is_empty(temporary_); }

 private:
  std::string rankmux_ = Installed("bin/rankmux");

  // Longer than the path of a socket may be.
  const std::filesystem::path temporary_ = NewFolder() / std::string(200, 't');
};

// Runs the rankmux command where no daemon is running.
inline Outcome Rankmux(const Words& arguments) { return Node().Run(arguments); }

// Holds back shell commands until it is opened.
class Gate {
 public:
  const std::string& path() const { return path_; }
  void Open() const { std::ofstream{path_}; }

  // Waits at the gate, then runs `command`.
  Words Before(const Words& command) const {
    return Words{"sh", "-c", R"(until [ -e "$0" ]; do sleep 0.01; done; exec "$@")", path_} +
           command;
  }

 private:
  const std::string path_ = NewFolder() / "gate";
};

// The environment in which mpirun starts any number of ranks, on this machine alone.
Words LocalMpi(const std::string& home);

// How often `part` stands in `text`.
int Occurrences(const std::string& text, const std::string& part);

// A rankmuxd that answers.
class RunningDaemon {
 public:
  explicit RunningDaemon(const Words& flags = {}, std::string directory = NewFolder() / "sockets");

  const std::string& directory() const { return directory_; }
  Words environment() const { return {"RANKMUX_DIR=" + directory_}; }
  Process& process() { return process_; }

  Outcome Rankmux(const Words& arguments) const;
  nlohmann::json Status() const;

 private:
  const std::string directory_;
  Process process_;
};

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_SUPPORT_INSTALLATION_H_
