#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

#include "absl/strings/str_replace.h"
#include "tests/support/installation.h"
#include "tools/workloads/grid.h"

namespace rankmux::testing {
namespace {

using ::testing::ContainsRegex;

// A copy of a small capture, with one element of an array replaced.
template <class T>
std::string Altered(const std::string& capture, const std::string& array, int index, T value) {
  std::string bytes = ReadFile(SmallCapture(capture));
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  const size_t offset = nlohmann::json::parse(bytes.substr(8, length))[array]["data_offsets"][0];
  std::memcpy(&bytes[8 + length + offset + index * sizeof value], &value, sizeof value);
  return WriteFile("altered.safetensors", bytes);
}

class ByCarrier : public ::testing::TestWithParam<std::string> {
 protected:
  static Outcome Replay(const Words& arguments) {
    return Rankmux(Words{"replay", "--transport", GetParam()} + arguments);
  }

  static void ExpectRefused(const std::string& file, const std::string& cause) {
    const Outcome outcome = Replay({file, SmallCapture("nmr")});
    EXPECT_THAT(outcome, Exits(2, cause));
    EXPECT_THAT(outcome.out, ContainsRegex("REFUSED\nnmr.* ok\n")) << "the other rank must go on";
  }
};

INSTANTIATE_TEST_SUITE_P(, ByCarrier, ::testing::Values("shm", "grpc"),
                         [](const auto& info) { return info.param; });

TEST_P(ByCarrier, SmallCapturesMatchCp2k) {
  const Outcome outcome = Replay(Words{"--ranks", "2"} + FilesIn("tests/data", ".safetensors"));
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.out, HasSubstr("14 ranks by " + GetParam()));
}

TEST_P(ByCarrier, AllCapturesMatchCp2k) {
  REQUIRE_FULL_DATA(data);
  EXPECT_THAT(Replay(FilesIn(data / "grid", ".safetensors")), Succeeds());
  EXPECT_THAT(Replay(FilesIn(data / "multiply", ".safetensors")), Succeeds());
}

TEST_P(ByCarrier, Cp2ksTaskFilesMatch) {
  REQUIRE_FULL_DATA(data);
  const Words files = FilesIn(data / "public/cp2k_sample_tasks", ".task");
  EXPECT_EQ(files.size(), 13);
  EXPECT_THAT(Replay(files), Succeeds());
}

TEST_P(ByCarrier, BadListsAreRefusedByField) {
  ExpectRefused(Altered("uks_md", "iatom_list", 5, 99), "iatom_list[5] is 99");
  ExpectRefused(Altered("uks_md", "radius_list", 7, -1.0), "task 7: radius is -1");
  ExpectRefused(Altered("uks_md", "radius_list", 7, std::nan("")), "task 7: radius is nan");
  ExpectRefused(Altered("uks_md", "basis.0.zet", 0, -2.0), "zet[0] is -2");
  ExpectRefused(Altered("uks_md", "dh", 0, 0.0), "dh is singular");
  ExpectRefused(Altered("uks_md", "block_offsets", 0, 1 << 20), "pab holds");
  ExpectRefused(Altered("uks_md", "collocate.0.func", 0, 101), "func is 101");
  ExpectRefused(Altered("distributed_2d.r0", "shift_local", 1, 20), "does not fit");
}

TEST_P(ByCarrier, BadBatchesAreRefusedByTask) {
  ExpectRefused(Altered("rpa_h2o4_cut", "tasks", 6 * 7 + 2, -5), "task 7: m, n and k are");
  ExpectRefused(Altered("rpa_h2o4_cut", "tasks", 6 * 9 + 4, INT32_MAX), "task 9: its");
  ExpectRefused(Altered("rihfx_h2o6_longk_tasks", "lengths", 2, 10), "lies outside c");
  ExpectRefused(Altered("rihfx_h2o6_longk_tasks", "lengths", 0, -1), "lengths has a negative");
}

TEST(Replay, AWrongProductIsNamedAndItsOutputIsRight) {
  const std::filesystem::path output = NewFolder();
  EXPECT_THAT(Rankmux({"replay", "--output", output, Altered("rpa_h2o4_cut", "c_after", 3, 1e3)}),
              Exits(1, "c_after is off by"));
  EXPECT_THAT(Rankmux({"replay", output / "altered.safetensors"}), Succeeds());
}

TEST(Replay, TheReferenceMatchesCp2k) {
  EXPECT_THAT(Rankmux({"replay", "--backend", "reference", SmallCapture("uks_md"),
                       SmallCapture("rpa_h2o4_cut"), SmallCapture("distributed_2d.r0")}),
              Succeeds());
}

TEST(Replay, DamagedFilesAreRefused) {
  const std::string whole = ReadFile(SmallCapture("uks_md"));
  for (const size_t size : {size_t{0}, size_t{5}, size_t{200}, whole.size() - 1}) {
    EXPECT_THAT(Rankmux({"replay", WriteFile("cut.safetensors", whole.substr(0, size))}),
                Exits(2, "truncated"));
  }
  EXPECT_THAT(Rankmux({"replay", WriteFile("no.safetensors.xz", whole)}), Exits(2, "xz"));
  EXPECT_THAT(Rankmux({"replay", "missing.safetensors"}), Exits(2, "No such file"));
}

TEST(Replay, ACallThatWouldBeSkippedIsRefused) {
  const std::string bytes = ReadFile(SmallCapture("nmr"));
  for (const auto& [from, to] : {std::pair{"collocate.0", "collocate.7"},
                                 {"collocate.0.func", "collocate.0.fonc"},
                                 {"integrate.0", "intograte.0"}}) {
    const std::string file = WriteFile("gap.safetensors", absl::StrReplaceAll(bytes, {{from, to}}));
    EXPECT_THAT(Rankmux({"replay", file}), Exits(2, "cannot be played")) << to;
  }
}

TEST(Replay, WhatHasNoResultsIsNotCalledOk) {
  const Outcome outcome = Rankmux({"replay", SmallCapture("rihfx_h2o6_longk_tasks")});
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.out, ContainsRegex(" - +unchecked\n"));
}

TEST(Replay, WhatIsNoCaptureIsRefusedFromItsStart) {
  const std::string weights = std::string("\x08\0\0\0\0\0\0\0", 8) + R"({"w":{}})";
  for (const auto& [name, start] : {std::pair<const char*, std::string>{"x.safetensors", ""},
                                    {"x.task", ""},
                                    {"w.safetensors", weights}}) {
    const std::string file = WriteFile(name, start);
    std::filesystem::resize_file(file, uint64_t{1} << 40);
    EXPECT_THAT(Rankmux({"replay", file}), Exits(2, ": not a ")) << name;
    std::filesystem::remove(file);
  }
}

TEST(Replay, ATableThatCannotBeWrittenIsAFailure) {
  EXPECT_THAT(Process({"sh", "-c", R"("$0" replay "$1" >/dev/full)", Installed("bin/rankmux"),
                       SmallCapture("nmr")},
                      {"RANKMUX_DIR=" + NewFolder().string()})
                  .Wait(),
              Exits(1, "cannot write the output"));
}

TEST(Replay, AWrongResultIsReportedAndStillWritten) {
  const std::string file = Altered("uks_md", "integrate.0.hab", 3, 1e3);
  const std::filesystem::path output = NewFolder() / "new";
  EXPECT_THAT(Rankmux({"replay", "--output", output, file}), Exits(1, "integrate.0.hab is off"));
  const auto hab = [](const std::string& path) {
    return tools::ReadGridCapture(path).arrays.at("integrate.0.hab")[3];
  };
  EXPECT_NEAR(hab(output / "altered.safetensors"), hab(SmallCapture("uks_md")), 1e-11);
}

TEST(Replay, OutputNeverOverwritesAnInput) {
  const std::filesystem::path file = Altered("nmr", "radius_list", 0, 0.0);
  EXPECT_THAT(Rankmux({"replay", "--output", file.parent_path(), file}),
              Exits(2, "would overwrite"));
}

TEST(Replay, GivesTheSameBitsAloneAndAmongOtherRanks) {
  const RunningDaemon daemon;
  const Words names = {"uks_md", "tiny_cell_triclinic"};
  Words crowd;
  for (int i = 0; i < 16; ++i) {
    crowd.push_back(WriteFile(std::to_string(i), ReadFile(SmallCapture(names[i % 2]))));
  }
  for (const std::string& name : names) {
    std::string first;
    for (int run = 0; run < 20; ++run) {
      const std::filesystem::path output = NewFolder();
      ASSERT_THAT(daemon.Rankmux(Words{"replay", "--output", output, SmallCapture(name)} +
                                 (run % 2 == 1 ? crowd : Words())),
                  Succeeds());
      const std::string bytes = ReadFile(output / (name + ".safetensors"));
      if (run == 0) first = bytes;
      ASSERT_TRUE(!bytes.empty() && bytes == first) << name << ", run " << run;
      std::filesystem::remove_all(output);
    }
  }
}

// Two s functions, whose product is exp(-(r - (4, 4, 4))^2), with all results recorded as zero.
constexpr char kTask[] = R"(#Grid task v10
orthorhombic 1
border_mask 0
func 100
la_max 0
la_min 0
lb_max 0
lb_min 0
zeta 0.5
zetb 0.5
rscale 3
dh 0 1 0 0
dh 1 0 1 0
dh 2 0 0 1
dh_inv 0 1 0 0
dh_inv 1 0 1 0
dh_inv 2 0 0 1
ra 4 4 4
rab 0 0 0
npts_global 9 9 9
npts_local 9 9 9
shift_local 0 0 0
border_width 0 0 0
radius 2
o1 0
o2 0
n1 1
n2 1
pab 0 0 1
ngrid_nonzero 0
hab 0 0 0
force_a 0 0 0
force_b 0 0 0
virial 0 0 0 0
virial 1 0 0 0
virial 2 0 0 0
#THE_END
)";

TEST(TaskFile, IsComputedAndWrittenBack) {
  const std::string from_windows = "\ufeff" + absl::StrReplaceAll(kTask, {{"\n", " \r\n"}});
  for (const std::string& text : {std::string(kTask), from_windows}) {
    const std::filesystem::path output = NewFolder();
    EXPECT_THAT(Rankmux({"replay", "--output", output, WriteFile("s.task", text)}),
                Exits(1, "grid is off"));
    const tools::Doubles grid = tools::ReadGridCapture(output / "s.task").arrays.at("grid");
    EXPECT_NEAR(grid[(4 * 9 + 4) * 9 + 4], 3, 1e-14);
    EXPECT_NEAR(grid[(4 * 9 + 3) * 9 + 5], 3 * std::exp(-2), 1e-14);
  }
}

TEST(TaskFile, ErrorsNameTheLine) {
  const auto replay = [](const std::string& from, const std::string& to) {
    return Rankmux({"replay", WriteFile("s.task", absl::StrReplaceAll(kTask, {{from, to}}))});
  };
  EXPECT_THAT(replay("la_max 0", "la_max 8"), Exits(2, "line 5: la_max is 8, outside 0..7"));
  EXPECT_THAT(replay("zeta 0.5", "zeta 0,5"), Exits(2, "line 9: expected \"zeta\""));
  EXPECT_THAT(replay("#THE_END\n", ""), Exits(2, "truncated"));
}

}  // namespace
}  // namespace rankmux::testing
