#ifndef RANKMUX_TESTS_SUPPORT_BACKEND_FIXTURE_H_
#define RANKMUX_TESTS_SUPPORT_BACKEND_FIXTURE_H_

#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/backend/loader.h"

namespace rankmux {

inline const std::vector<std::string> kTestedBackends = {"cpu",  "emulated32", "emulated64",
                                                         "cuda", "hip",        "opencl"};

// For the kinds that OpenCL lacks.
inline std::vector<std::string> WithoutOpenCl(std::vector<std::string> backends) {
  std::erase(backends, "opencl");
  return backends;
}

inline std::vector<std::string> WithReference(std::vector<std::string> backends) {
  backends.emplace_back("reference");
  return backends;
}

inline constexpr bool kIsUnderQemu = RANKMUX_UNDER_QEMU;

// The fixture of a suite that runs over back ends.
template <class Param>
class BackendTest : public testing::TestWithParam<Param> {
 protected:
  // Skips the test if the plug-in sees no device.
  void Open(const std::string& name) {
    const std::string folder =
        name.starts_with("emulated") ? "tests/mocks" : "kernels/backend/plugins";
    const absl::StatusOr<const Plugin*> plugin = LoadPlugin(folder, name);
    if (name == "hip" && !std::filesystem::exists(folder + "/librankmux_hip.so"))
      GTEST_SKIP() << "there was no hipcc to build it with";
    const auto devices = plugin.value()->list_devices();
    if (!devices.ok()) GTEST_SKIP() << devices.status();
    is_gpu_ = devices->front().is_gpu() && !name.starts_with("emulated");
    backend_ = (*plugin)->open(devices->front().id).value();
    worker_ = backend_->NewWorker();
  }

  // Such back ends get smaller problems.
  bool IsSlow() const { return this->GetParam() == "cpu" ? kIsUnderQemu : !is_gpu_; }

  std::unique_ptr<Backend> backend_;
  Worker worker_;
  bool is_gpu_ = false;  // A real one.
};

}  // namespace rankmux

#endif  // RANKMUX_TESTS_SUPPORT_BACKEND_FIXTURE_H_
