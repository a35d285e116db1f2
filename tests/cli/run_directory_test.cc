// Where `rankmux run` works, and what it leaves there.

#include <csignal>
#include <set>

#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> Contents(const fs::path& folder) {
  return {fs::recursive_directory_iterator(folder), fs::recursive_directory_iterator()};
}

Outcome RunIn(const fs::path& folder, const Words& arguments) {
  return Node().Run(arguments, {"RANKMUX_DIR=" + folder.string()});
}

TEST(Directory, OneThatOthersCanEnterGetsAPrivateSubfolder) {
  const fs::path folder = NewFolder(), link = NewFolder() / "link";
  fs::permissions(folder, fs::perms::group_exec, fs::perm_options::add);
  fs::create_directory_symlink(folder, link);
  for (const fs::path& given : {folder, link}) {
    const Outcome outcome = RunIn(
        given, {"run", "--", "sh", "-c", R"(stat -c '%n %a' "$RANKMUX_DIR"; tests/mocks/c_rank)"});
    EXPECT_THAT(outcome, Exits(0, "served 3 calls"));
    EXPECT_THAT(outcome.out,
                ::testing::ContainsRegex(folder.filename().string() + "/rankmux-[^/]* 700\n"));
    EXPECT_TRUE(fs::is_empty(folder));
  }
  const RunningDaemon daemon({}, folder);
  EXPECT_THAT(Process({"tests/mocks/c_rank"}, daemon.environment()).Wait(), Succeeds());
}

TEST(Directory, HostsAndJobsThatShareATmpdirHaveTheirOwn) {
  const Node node;
  const auto directory = [&](const Words& environment, const Words& before = {}) {
    return Process(before + Words{node.rankmux(), "run", "--", "printenv", "RANKMUX_DIR"},
                   environment + Words{"TMPDIR=" + node.temporary().string()})
        .Wait()
        .out;
  };
  EXPECT_EQ(directory({"LSB_JOBID=7"}), directory({"LSB_JOBID=7", "LSB_JOBINDEX=0"}));
  EXPECT_NE(directory({"LSB_JOBID=7", "LSB_JOBINDEX=1"}),
            directory({"LSB_JOBID=7", "LSB_JOBINDEX=2"}));
  EXPECT_NE(directory({"FLUX_JOB_ID=ƒ2W5gZ"}), directory({"FLUX_JOB_ID=ƒ2W5ga"}));

  const Words elsewhere = {"unshare", "-ru", "sh", "-c", R"(hostname far && exec "$@")", "-"};
  if (Process(elsewhere + Words{"true"}, {}).Wait().status != 0) GTEST_SKIP() << "no namespaces";
  EXPECT_THAT(directory({}, elsewhere), ::testing::EndsWith("@far\n"));
}

TEST(Directory, ThePathOfTheFirstReleaseLeadsToTheDaemon) {
  const Node node;
  const Words job = {"TMPDIR=" + node.temporary().string(), "LSB_JOBID=7", "LSB_JOBINDEX=1"};
  const fs::path plain = node.temporary() / ("rankmux-" + std::to_string(geteuid()) + "-7");
  const Words by_path = {"RANKMUX_DIR=" + plain.string()};
  for (const Words& command :
       {Words{Installed("bin/rankmuxd"), "--backend=cpu"},
        Words{node.rankmux(), "run", "--backend=cpu", "--", "sleep", "1000"}}) {
    Process starter(command, job);
    const nlohmann::json status = node.Status(job);
    EXPECT_TRUE(fs::is_socket(plain / "cpu/grpc.sock"));
    EXPECT_EQ(node.Status(by_path)["pid"], status["pid"]);
    EXPECT_THAT(node.Run({"run", "--backend=cpu", "--", "tests/mocks/c_rank"}, by_path),
                Succeeds());
    EXPECT_EQ(node.Status(job + Words{"FLUX_JOB_ID=f2W5gZ"})["pid"], status["pid"]);
    EXPECT_NE(node.Run({"status"}, job + Words{"LSB_JOBINDEX=2"}).status, 0);
    starter.Signal(SIGTERM);
    starter.Wait();
    EXPECT_TRUE(Eventually([&] { return node.IsClean(); }));
  }

  // A daemon that is given the plain path stands for one of release 1.0.0, which clients must find.
  RunningDaemon there({"--backend=cpu"}, plain);
  EXPECT_EQ(node.Status(job)["pid"], there.Status()["pid"]);
  there.process().Signal(SIGTERM);
  there.process().Wait();
}

TEST(Directory, TheGrpcAddressIsShortEnoughForAnyClient) {
  const RunningDaemon daemon({"--backend=cpu"}, NewFolder() / std::string(200, 'd'));
  const std::string path = daemon.Status()["grpc_address"].get<std::string>().substr(5);
  EXPECT_LE(path.size(), 107);
  EXPECT_TRUE(fs::equivalent(fs::path(path).parent_path(), daemon.directory() + "/cpu"));
  EXPECT_TRUE(fs::is_socket(path));
}

TEST(Directory, APrivateDaemonWritesNothingBesideIt) {
  const fs::path parent = NewFolder(), folder = parent / "sockets";
  fs::create_directory(folder);
  const auto unchanged = fs::last_write_time(parent);
  EXPECT_THAT(RunIn(folder, {"replay", SmallCapture("nmr")}), Succeeds());
  EXPECT_EQ(fs::last_write_time(parent), unchanged);
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST(Directory, OnlyTheKernelCacheIsWrittenInTheHome) {
  const fs::path home = NewFolder();
  EXPECT_THAT(
      Node().Run({"run", "--", "tests/mocks/c_rank"}, {"HOME=" + home.string(), "XDG_CACHE_HOME="}),
      Succeeds());
  fs::remove_all(home / ".cache/rankmux/opencl");
  EXPECT_THAT(Contents(home), ::testing::IsSubsetOf({home / ".cache", home / ".cache/rankmux"}));
}

TEST(Directory, TheUsersFolderStaysWhateverItsName) {
  const fs::path temporary = NewFolder(),
                 folder = temporary / ("rankmux-" + std::to_string(geteuid()) + "-mine");
  fs::create_directory(folder);
  fs::permissions(folder, fs::perms::owner_all);
  EXPECT_THAT(RunIn(folder, {"run", "--", "true"}), Succeeds());
  EXPECT_THAT(Node().Run({"run", "--", "true"}, {"TMPDIR=" + temporary.string()}), Succeeds());
  EXPECT_TRUE(fs::exists(folder));
}

TEST(Directory, TheNextRunRemovesWhatAKilledOneLeftAndNothingElse) {
  const fs::path folder = NewFolder();
  for (const char* name : {"ledger", "doctor", "notes/locks", "notes/mine", "alone/locks"}) {
    fs::create_directories((folder / name).parent_path());
    fs::permissions((folder / name).parent_path(), fs::perms::owner_all);
    std::ofstream(folder / name) << "the user's own";
  }
  const std::set<fs::path> own = Contents(folder);

  const Node node(Node::Gpus::kMock);
  const Words environment = {"RANKMUX_DIR=" + folder.string(), "CUDA_VISIBLE_DEVICES=0"};
  const auto killed = node.Start(Words{"run", "--"} + Gate().Before({"true"}), environment);
  const int daemon = node.Status(environment)["pid"];
  for (const int signal : {SIGSTOP, SIGKILL}) {
    killed->Signal(signal);
    kill(daemon, signal);
  }
  killed->Wait();
  ASSERT_TRUE(Eventually([&] { return node.Run({"status"}, environment).status != 0; }));
  ASSERT_NE(Contents(folder), own);

  EXPECT_THAT(RunIn(folder, {"run", "--backend", "cpu", "--", "true"}), Succeeds());
  EXPECT_EQ(Contents(folder), own);
  EXPECT_EQ(ReadFile(folder / "ledger"), "the user's own");
}

TEST(Directory, TheInstallationMayLieAnywhere) {
  for (const char* name : {"a b", "a:b", "a b;c", "$LIB", "a\nb%s"}) {
    const fs::path copy = NewFolder() / name;
    fs::copy("install", copy, fs::copy_options::recursive);
    const Outcome outcome =
        Process(
            {"sh", "-c", R"(exec "$0" run --cp2k --strict --backend cpu -- tests/mocks/mock_cp2k)",
             copy / "bin/rankmux"},
            {"RANKMUX_DIR=" + (NewFolder() / name).string()})
            .Wait();
    EXPECT_THAT(outcome, Exits(0, "served 6 calls")) << name;
    fs::remove_all(copy);
  }
}

}  // namespace
}  // namespace rankmux::testing
