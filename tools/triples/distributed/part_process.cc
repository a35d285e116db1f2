#include "tools/triples/distributed/part_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "tools/common/child_daemon.h"
#include "tools/triples/calculation.h"
#include "tools/triples/distributed/failure.h"

namespace rankmux::tools {
namespace {

nlohmann::json Compute(const TriplesOptions& options) try {
  Calculation calculation(options);
  const Result result = calculation.Compute();
  calculation.Keep();
  return {{"result", result}};
} catch (const std::exception& error) {
  return FailureOf(error);
}

}  // namespace

PartProcess::PartProcess(const TriplesOptions& options) {
  std::fflush(nullptr);
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  setenv("RANKMUX_DEVICES", options.daemon.device.c_str(), 1);
  AllowAllCpus();  // The other ranks are idle.
  const std::vector<uint8_t> report = nlohmann::json::to_cbor(Compute(options));
  _exit(write(report_.fd(), report.data(), report.size()) < 0 ? 1 : 0);
}

PartProcess::~PartProcess() {
  if (pid_ == 0) return;
  kill(pid_, SIGTERM);
  waitpid(pid_, nullptr, 0);
}

const std::optional<Result>& PartProcess::Poll() {
  if (pid_ == 0 || waitpid(pid_, nullptr, WNOHANG) == 0) return result_;
  pid_ = 0;
  const nlohmann::json report = nlohmann::json::from_cbor(report_.Read(), true, false);
  if (report.is_discarded()) throw std::runtime_error("the process of a part was killed");
  ThrowFailure(report);
  return result_ = report["result"].get<Result>();
}

}  // namespace rankmux::tools
