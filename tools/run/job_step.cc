#include "tools/run/job_step.h"

#include <sys/socket.h>
#include <unistd.h>
#include <xxhash.h>

#include <chrono>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "base/environment.h"
#include "node/device_list.h"

namespace rankmux::tools {
namespace {

// MPICH and its relatives give each rank a socket to the one process that serves the node.
std::optional<std::string> PmiServer() {
  int fd = -1;
  ucred server = {};
  socklen_t size = sizeof server;
  if (!absl::SimpleAtoi(GetEnv("PMI_FD").value_or(""), &fd) ||
      getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &server, &size) != 0 || server.pid == 0)
    return std::nullopt;
  return std::to_string(server.pid);
}

// The commands of salloc's shell have nothing to do with each other.
std::optional<std::string> SlurmStep() {
  constexpr uint32_t kFirstSpecialStep = 0xfffffff0;
  uint32_t step = 0;
  const auto id = GetEnv("SLURM_STEP_ID") ? GetEnv("SLURM_STEP_ID") : GetEnv("SLURM_STEPID");
  if (!absl::SimpleAtoi(id.value_or(""), &step) || step >= kFirstSpecialStep) return std::nullopt;
  return absl::StrFormat("%s.%d", GetEnv("SLURM_JOB_ID").value_or(""), step);
}

// Such a task may be a script that starts many runs at once.
bool IsOnlyTask() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto tasks = GetEnv(name)) return *tasks == "1";
  }
  return false;
}

// MPI comes before Slurm, since mpirun may run inside a step.
std::optional<std::string> JobStep() {
  if (GetEnv(node::kLauncherVariable)) return std::nullopt;  // It runs under another launcher.
  if (IsOnlyTask()) return std::nullopt;
  for (const char* name : {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PALS_APID", "PMI_PORT"}) {
    if (auto id = GetEnv(name)) return id;
  }
  return PmiServer() ? PmiServer() : SlurmStep();
}

}  // namespace

std::string RunId() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  const std::string step = JobStep().value_or(absl::StrFormat("process %d at %d", getpid(), now));
  return absl::StrFormat("%016x", XXH3_64bits(step.data(), step.size()));
}

bool IsFirstTaskOnNode() {
  if (!JobStep()) return true;
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"}) {
    if (const auto number = GetEnv(name)) return *number == "0";
  }
  return true;
}

}  // namespace rankmux::tools
