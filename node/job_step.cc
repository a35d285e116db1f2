#include "node/job_step.h"

#include <sys/socket.h>

#include <charconv>
#include <cstdint>

#include "base/environment.h"

namespace rankmux::node {
namespace {

std::optional<uint32_t> NumberIn(const char* variable) {
  const std::string text = GetEnv(variable).value_or("");
  uint32_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

// MPICH and its relatives give each rank a socket to the one process that serves the node.
std::optional<std::string> PmiServer() {
  const std::optional<uint32_t> fd = NumberIn("PMI_FD");
  ucred server = {};
  socklen_t size = sizeof server;
  if (!fd || getsockopt(static_cast<int>(*fd), SOL_SOCKET, SO_PEERCRED, &server, &size) != 0 ||
      server.pid == 0)
    return std::nullopt;
  return std::to_string(server.pid);
}

// The commands of salloc's shell have nothing to do with each other.
std::optional<std::string> SlurmStep() {
  constexpr uint32_t kFirstSpecialStep = 0xfffffff0;
  const auto step = NumberIn(GetEnv("SLURM_STEP_ID") ? "SLURM_STEP_ID" : "SLURM_STEPID");
  if (!step || *step >= kFirstSpecialStep) return std::nullopt;
  return GetEnv("SLURM_JOB_ID").value_or("") + "." + std::to_string(*step);
}

// Such a task may be a script that starts many runs at once.
bool IsOnlyTask() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto tasks = GetEnv(name)) return *tasks == "1";
  }
  return false;
}

}  // namespace

// MPI comes before Slurm, since mpirun may run inside a step.
std::optional<std::string> JobStep() {
  if (IsOnlyTask()) return std::nullopt;
  for (const char* name : {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PALS_APID", "PMI_PORT"}) {
    if (auto id = GetEnv(name)) return id;
  }
  return PmiServer() ? PmiServer() : SlurmStep();
}

}  // namespace rankmux::node
