// Who can reach a daemon, and who becomes one.

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <list>

#include "node/job_directory.h"
#include "node/sockets.h"
#include "proto/wire.h"
#include "tests/support/fork.h"
#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

namespace fs = std::filesystem;

constexpr uid_t kNobody = 65534;

Outcome StartIn(const std::string& directory) {
  return Process({Installed("bin/rankmuxd")}, {"RANKMUX_DIR=" + directory}).Wait();
}

TEST(Access, SixtyFourStartersGiveOneDaemon) {
  const Words environment = {"RANKMUX_DIR=" + (NewFolder() / "sockets").string()};
  const Gate gate;
  std::list<Process> starters;
  while (starters.size() < 64)
    starters.emplace_back(gate.Before({Installed("bin/rankmuxd"), "--backend", "cpu"}),
                          environment);
  gate.Open();
  ASSERT_TRUE(
      Eventually([&] { return std::ranges::count_if(starters, &Process::IsRunning) <= 1; }));
  const nlohmann::json status = Node().Status(environment);
  for (Process& starter : starters) {
    if (starter.pid() != status["pid"]) {
      EXPECT_THAT(starter.Wait(), Exits(1, "another daemon already serves"));
    }
  }
}

TEST(Access, AnotherUserIsHungUpOnEvenIfTheFilesLetThemIn) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can act as another user";
  const RunningDaemon daemon;
  const fs::path folder = fs::directory_iterator(daemon.directory())->path();
  fs::permissions(folder, fs::perms::all);
  for (const auto& [name, type] :
       {std::pair{node::kShmSocket, SOCK_SEQPACKET}, {node::kGrpcSocket, SOCK_STREAM}}) {
    fs::permissions(folder / name, fs::perms::all);
    Fork stranger([&, name = name, type = type] {
      if (chdir(folder.c_str()) != 0 || setuid(kNobody) != 0) return 1;
      const FileDescriptor socket = node::Connect(".", name, type);
      if (!socket.valid()) return 2;
      wire::SendPacket(socket, std::string_view("\x1a\x00", 2), -1, 0);
      std::array<char, 100> reply = {};
      return recv(socket.get(), reply.data(), reply.size(), 0) <= 0 ? 0 : 3;
    });
    EXPECT_EQ(stranger.Wait(), 0) << name;
  }
  EXPECT_TRUE(daemon.Status()["usage"].empty());
}

TEST(Access, ADirectoryThatOthersCouldChangeIsRefused) {
  const auto refused = Exits(1, "none that others can enter or redirect");
  const fs::path temporary = NewFolder(),
                 usual =
                     temporary / ("rankmux-" + std::to_string(geteuid()) + "@" + node::HostName());
  const auto start_as_usual = [&] {
    return Process({Installed("bin/rankmuxd")}, {"TMPDIR=" + temporary.string()}).Wait();
  };
  fs::create_directory_symlink(NewFolder(), usual);
  EXPECT_THAT(start_as_usual(), refused);
  fs::remove(usual);
  fs::create_directory(usual);
  fs::permissions(usual, fs::perms::group_exec, fs::perm_options::add);
  EXPECT_THAT(start_as_usual(), refused);

  const fs::path link = NewFolder() / "link", theirs = NewFolder();
  fs::create_directory_symlink(NewFolder(), link);
  if (chown(theirs.c_str(), kNobody, kNobody) != 0 || lchown(link.c_str(), kNobody, kNobody) != 0)
    GTEST_SKIP() << "only root can give a folder away";
  EXPECT_THAT(StartIn(theirs), refused);
  EXPECT_THAT(StartIn(link), refused);
  EXPECT_THAT(StartIn(link.string() + "/"), refused);
}

TEST(Access, TheDaemonHasOnlyUnixSockets) {
  RunningDaemon daemon;
  const fs::path process = "/proc/" + std::to_string(daemon.process().pid());
  const std::string unix_sockets = ReadFile(process / "net/unix");
  int sockets = 0;
  for (const auto& descriptor : fs::directory_iterator(process / "fd")) {
    std::error_code closed;
    const std::string target = fs::read_symlink(descriptor, closed);
    if (!target.starts_with("socket:[")) continue;
    ++sockets;
    EXPECT_THAT(unix_sockets, HasSubstr(" " + target.substr(8, target.size() - 9)));
  }
  EXPECT_GE(sockets, 2);
}

}  // namespace
}  // namespace rankmux::testing
