// Each rank has a socket to the parent. It sends one byte to enter a barrier and is sent one to
// leave it. Its result, a CBOR map, runs from any other byte to the end of the stream.

#include "tools/common/ranks.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "absl/strings/str_format.h"
#include "base/file_descriptor.h"
#include "base/system_limits.h"
#include "capture/safetensors.h"
#include "rankmux/error.h"
#include "tools/common/daemon.h"

namespace rankmux::tools {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr uint8_t kBarrier = 0;

struct Rank {
  pid_t pid;
  FileDescriptor socket;
};

void Send(const FileDescriptor& socket, const Bytes& bytes) {
  send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

// Appends to `bytes`. False at the end of the stream.
bool Receive(const FileDescriptor& socket, Bytes& bytes) {
  std::array<uint8_t, 4096> buffer;
  const ssize_t size = TEMP_FAILURE_RETRY(recv(socket.get(), buffer.data(), buffer.size(), 0));
  if (size > 0) bytes.insert(bytes.end(), buffer.begin(), buffer.begin() + size);
  return size > 0;
}

template <class Body>
[[noreturn]] void RunRank(const FileDescriptor& parent, Body body) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const Barrier barrier = [&] {
    Bytes release;
    Send(parent, {kBarrier});
    Receive(parent, release);
  };
  nlohmann::json result = {{"status", 0}, {"error", ""}};
  try {
    result["report"] = body(barrier);
  } catch (const std::exception& error) {
    result = {{"status", ExitStatusOf(error)}, {"error", CauseOf(error)}};
    const auto* ours = dynamic_cast<const Error*>(&error);
    if (ours != nullptr && IsLossOfDaemon(*ours)) result["loss"] = ours->status();
  }
  Send(parent, nlohmann::json::to_cbor(result));
  std::fflush(nullptr);
  _exit(0);
}

RankResult Collect(Rank& rank, Bytes bytes) {
  while (Receive(rank.socket, bytes)) {
  }
  rank.socket = FileDescriptor();
  int status = 0;
  waitpid(rank.pid, &status, 0);
  auto result = nlohmann::json::from_cbor(bytes, /*strict=*/true, /*allow_exceptions=*/false);
  if (!result.is_discarded())
    return {result["status"], result["error"], result["report"], result.value("loss", RANKMUX_OK)};
  if (WIFSIGNALED(status)) {
    return {1, absl::StrFormat("the rank was killed: %s", strsignal(WTERMSIG(status)))};
  }
  return {1, absl::StrFormat("the rank exited with status %d", WEXITSTATUS(status))};
}

}  // namespace

std::vector<RankResult> RunRanks(
    int count, const std::function<nlohmann::json(int rank, const Barrier&)>& body) {
  std::fflush(nullptr);
  std::vector<Rank> ranks;
  for (int i = 0; i < count; ++i) {
    std::array<int, 2> ends = {-1, -1};
    const bool paired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
    FileDescriptor parents_end(ends[0]);
    const FileDescriptor ranks_end(ends[1]);
    const pid_t pid = paired ? fork() : -1;
    if (pid < 0) throw std::system_error(errno, std::generic_category(), "cannot start a rank");
    if (pid == 0) {
      ranks.clear();
      RunRank(ranks_end, [&](const Barrier& barrier) { return body(i, barrier); });
    }
    ranks.push_back({pid, std::move(parents_end)});
  }

  std::vector<RankResult> results(count);
  for (int running = count; running > 0;) {
    for (int i = 0; i < count; ++i) {
      Bytes bytes;
      if (!ranks[i].socket.valid()) continue;
      if (Receive(ranks[i].socket, bytes) && bytes[0] == kBarrier) continue;
      results[i] = Collect(ranks[i], std::move(bytes));
      --running;
    }
    for (const Rank& rank : ranks) {
      if (rank.socket.valid()) Send(rank.socket, {kBarrier});
    }
  }
  for (const RankResult& result : results) {
    if (result.loss != RANKMUX_OK) throw Error(result.loss, result.error);
  }
  return results;
}

int ExitStatusOf(const std::exception& error) {
  if (dynamic_cast<const capture::FormatError*>(&error) != nullptr) return 2;
  const auto* ours = dynamic_cast<const Error*>(&error);
  return ours != nullptr && ours->status() == RANKMUX_INVALID_ARGUMENT ? 2 : 1;
}

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace rankmux::tools
