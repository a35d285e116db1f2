#include "capture/capture.h"

#include <array>
#include <fstream>
#include <sstream>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace rankmux::capture {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Capture Read(const std::string& path) {
  return Capture::Parse((std::ostringstream() << std::ifstream(path).rdbuf()).str());
}

TEST(CaptureTest, StoresRequestsOfAnyKindWithTheirRegions) {
  const std::array<double, 6> matrix = {1, 2, 3, 4, 5, 6};
  const int64_t far = int64_t{1} << 40;
  const std::array records = {std::byte{7}, std::byte{8}, std::byte{9}};
  Capture written("novel");
  // In version 1, this name would have made it a batch of block products.
  written.arrays().Add(written.AddRequest("prepare") + "tasks", records.data(), {3});
  written.arrays().Add(written.AddRequest("solve") + "matrix", matrix.data(), {2, 3});
  written.arrays().Add(written.AddRequest("prepare") + "offset", &far, {1});
  written.arrays().AddScalar(written.AddRequest("solve") + "rank", -4);
  const std::string path = testing::TempDir() + "/novel.safetensors";
  written.Save(path);

  const Capture read = Read(path);
  EXPECT_EQ(read.kind(), "novel");
  EXPECT_THAT(read.requests(),
              ElementsAre(Request{"prepare", ""}, Request{"solve", "solve.0."},
                          Request{"prepare", "prepare.0."}, Request{"solve", "solve.1."}));
  const Safetensors& arrays = read.arrays();
  EXPECT_THAT(arrays.Read<std::byte>("tasks", {kAny}), testing::ElementsAreArray(records));
  EXPECT_THAT(arrays.Read<double>("solve.0.matrix", {2, 3}), testing::ElementsAreArray(matrix));
  EXPECT_THAT(arrays.Read<int64_t>("prepare.0.offset", {1}), ElementsAre(far));
  EXPECT_THAT(arrays.Read<int32_t>("solve.1.rank", {1}), ElementsAre(-4));
  EXPECT_EQ(read.Encode(), written.Encode());
}

TEST(CaptureTest, Version1GetsItsKindAndRequests) {
  const Capture products = Read("tests/data/rpa_h2o4_cut.safetensors");
  EXPECT_EQ(products.kind(), "multiply");
  EXPECT_THAT(products.requests(), ElementsAre(Request{"multiply", ""}));

  const Capture grid = Read("tests/data/uks_md.safetensors");
  EXPECT_EQ(grid.kind(), "grid");
  EXPECT_EQ(grid.requests().front(), (Request{"create_task_list", ""}));
  EXPECT_THAT(grid.requests(), testing::IsSupersetOf({Request{"collocate", "collocate.0."},
                                                      Request{"integrate", "integrate.0."}}));
  EXPECT_EQ(Capture::Parse(grid.Encode()).requests(), grid.requests());
}

TEST(CaptureTest, RefusesALaterVersionAndAMissingKind) {
  const auto parse = [](const char* version) {
    return [=] {
      Safetensors file;
      file.SetMetadata("rankmux_capture", version);
      Capture::Parse(file.EncodeHeader());
    };
  };
  EXPECT_THAT(parse("3"), ThrowsMessage<FormatError>(HasSubstr("format version 3")));
  EXPECT_THAT(parse("2"), ThrowsMessage<FormatError>(HasSubstr("lacks the metadata key kind")));
}

}  // namespace
}  // namespace rankmux::capture
