// Where the seam for vendor libraries looks. A copy of zlib stands in for one.

#include "kernels/backend/vendor_library.h"

#include <fstream>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace rankmux {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;

class VendorLibraryTest : public testing::Test {
 protected:
  VendorLibraryTest() { fs::create_directories(folder_); }

  // Returns its path.
  fs::path Install(const fs::path& file) const {
    fs::create_directories(file.parent_path());
    fs::copy_file(VendorLibrary::Load({"zlib", {{"libz.so.1"}}}, folder_)->path(), file);
    return file;
  }

  absl::StatusOr<VendorLibrary> Load() const {
    return VendorLibrary::Load(
        {"myFFT", {{"libmyfft.so.1", "maker/old"}, {"libmyfft.so.2", "maker/new"}}, "Ask for it"},
        folder_);
  }

  const fs::path site_packages_ =
      fs::path(testing::TempDir()) / testing::UnitTest::GetInstance()->current_test_info()->name();
  const fs::path folder_ = site_packages_ / "rankmux/_installation/lib/rankmux";
};

TEST_F(VendorLibraryTest, TheInstallationComesBeforeTheWheelsAndTheBestVersionFirst) {
  std::ofstream(site_packages_ / "rankmux/_library.py").flush();
  for (const fs::path& file :
       {site_packages_ / "maker/new/libmyfft.so.2", site_packages_ / "maker/old/libmyfft.so.1",
        folder_ / "libmyfft.so.2", folder_ / "libmyfft.so.1"}) {
    Install(file);
    EXPECT_EQ(Load()->path(), file);
  }
}

TEST_F(VendorLibraryTest, OnlyAPythonPackageHasWheelsBesideIt) {
  Install(site_packages_ / "maker/old/libmyfft.so.1");
  EXPECT_EQ(Load().status(), absl::UnimplementedError(
                                 "myFFT is not installed: no libmyfft.so.1 or libmyfft.so.2 can "
                                 "be loaded. Ask for it"));
}

TEST_F(VendorLibraryTest, ABrokenFileIsNamedOrPassedOver) {
  std::ofstream(folder_ / "libmyfft.so.1") << "cut short";
  EXPECT_THAT(Load().status().message(),
              AllOf(HasSubstr("file too short"), HasSubstr("Ask for it")));
  const fs::path other = Install(folder_ / "libmyfft.so.2");
  EXPECT_EQ(Load()->path(), other);
}

TEST_F(VendorLibraryTest, FindsFunctionsByName) {
  Install(folder_ / "libmyfft.so.1");
  const char* (*version)() = nullptr;
  ASSERT_EQ(Load()->Find("zlibVersion", version), absl::OkStatus());
  EXPECT_THAT(version(), testing::StartsWith("1."));
  EXPECT_THAT(Load()->Find("myfftCreate", version).message(), HasSubstr("no function myfftCreate"));
}

}  // namespace
}  // namespace rankmux
