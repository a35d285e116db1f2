#include "kernels/gpu/cuda/support.h"

#include <array>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace rankmux::gpu {
namespace {

using ::testing::HasSubstr;

constexpr int kBuild = 12090;
constexpr std::array kAll = {70, 80, 90, 100, 120};
constexpr std::array kFew = {80, 90};

std::string Verdict(int capability, int kib, int driver, std::span<const int> targets) {
  const CudaGpu gpu = {"the GPU", capability, static_cast<size_t>(kib) << 10};
  return std::string(CheckGpu(gpu, {driver, kBuild}, targets).message());
}

TEST(CudaSupport, TakesDriversFrom525On) {
  for (const int driver : {12000, 12040, 13000}) EXPECT_TRUE(CheckDriver({driver, kBuild}).ok());
  EXPECT_THAT(CheckDriver({11080, kBuild}).message(),
              HasSubstr("CUDA 11.8, and rankmux needs 12; have it updated"));
  EXPECT_THAT(CheckDriver({0, kBuild}).message(), HasSubstr("no NVIDIA driver"));
}

TEST(CudaSupport, AFullBuildNeedsNoCompilerInTheDriver) {
  for (const int capability : {70, 80, 86, 89, 90, 100, 103, 120, 121})
    EXPECT_EQ(Verdict(capability, 96, 12000, kAll), "") << capability;
}

TEST(CudaSupport, SaysWhatOtherGpusLack) {
  EXPECT_THAT(Verdict(60, 48, 12040, kAll), HasSubstr("capability 6.0"));
  EXPECT_THAT(Verdict(75, 64, 12040, kAll), HasSubstr("64 KiB of shared memory"));
  EXPECT_THAT(Verdict(70, 96, 13000, kFew), HasSubstr("RANKMUX_CUDA_TARGETS=70"));
  EXPECT_THAT(Verdict(100, 227, 12080, kFew), HasSubstr("RANKMUX_CUDA_TARGETS=100"));
  EXPECT_EQ(Verdict(100, 227, 13000, kFew), "");
}

}  // namespace
}  // namespace rankmux::gpu
