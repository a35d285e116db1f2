#include "kernels/gpu/opencl/program.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "kernels/gpu/opencl/prelude_source.h"

namespace rankmux::gpu {
namespace {

using testing::HasSubstr;

struct Record {
  int32_t first, second;
  double third;
};

// The outcome of a launch from a program that defines Record with these fields.
absl::Status LaunchWith(const std::string& fields) {
  const std::string source = std::string(kPreludeSource) + "typedef struct {" + fields +
                             "} Record; KERNEL(1) Nothing(int unused) {}\n";
  Program program(
      source, {},
      {RANKMUX_FIELD(Record, first), RANKMUX_FIELD(Record, second), RANKMUX_FIELD(Record, third)});
  Stream stream;
  program.Launch(stream, "Nothing", {1}, 0);
  return stream.Synchronize();
}

TEST(Program, ARecordOfTheRightSizeWithAWrongFieldIsRefused) {
  const auto devices = ListDevices();
  ASSERT_TRUE(devices.ok() && !devices->empty());
  ASSERT_EQ(OpenDevice(devices->front().id).status(), absl::OkStatus());
  EXPECT_EQ(LaunchWith("int first, second; double third;"), absl::OkStatus());
  EXPECT_THAT(LaunchWith("int second, first; double third;").message(), HasSubstr("Record_first"));
  EXPECT_THAT(LaunchWith("int first; short second; double third;").message(),
              HasSubstr("Record_second"));
}

}  // namespace
}  // namespace rankmux::gpu
