#ifndef RANKMUX_KERNELS_TEST_BACKEND_H_
#define RANKMUX_KERNELS_TEST_BACKEND_H_

#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "kernels/loader.h"

namespace rankmux {

// The fixture of a suite that runs over back ends.
template <class Param>
class BackendTest : public testing::TestWithParam<Param> {
 protected:
  // Skips the test if the plug-in sees no device.
  void Open(const std::string& name) {
    const Plugin& plugin = *LoadPlugin("kernels/plugins", name).value();
    const auto devices = plugin.list_devices();
    if (!devices.ok()) GTEST_SKIP() << devices.status();
    backend_ = plugin.open(devices->front().id).value();
  }

  std::unique_ptr<Backend> backend_;
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_TEST_BACKEND_H_
