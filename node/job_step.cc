#include "node/job_step.h"

#include <sys/socket.h>

#include <charconv>
#include <cstdint>
#include <ranges>
#include <string_view>
#include <utility>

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

// A step's only task may be a script that starts many unrelated runs at once.
bool IsOnlyTask() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto tasks = GetEnv(name)) return *tasks == "1";
  }
  return false;
}

// Slurm lists the tasks of all nodes, as in "16(x3),9".
std::optional<uint32_t> SlurmTasksOnNode() {
  const std::string list = GetEnv("SLURM_STEP_TASKS_PER_NODE").value_or("");
  uint64_t nodes_before = NumberIn("SLURM_NODEID").value_or(0);
  for (const auto item : std::views::split(list, ',')) {
    char* rest = nullptr;
    const uint64_t tasks = std::strtoul(item.data(), &rest, 10);
    const uint64_t nodes =
        std::string_view(rest).starts_with("(x") ? std::strtoul(rest + 2, nullptr, 10) : 1;
    if (nodes_before < nodes) return tasks;
    nodes_before -= nodes;
  }
  return std::nullopt;
}

// Flux tells only the totals.
std::optional<uint32_t> FluxTasksOnNode() {
  const auto tasks = NumberIn("FLUX_JOB_SIZE"), nodes = NumberIn("FLUX_JOB_NNODES");
  if (!tasks || !nodes || *nodes == 0) return std::nullopt;
  return (*tasks + *nodes - 1) / *nodes;
}

}  // namespace

// MPI comes before the schedulers, since mpirun may run as one of their tasks.
LocalTask ThisLocalTask() {
  using Starter = std::pair<const char*, std::optional<uint32_t>>;
  const auto plausible = [](std::optional<uint32_t> number, uint32_t least) {
    return number >= least && number <= 1U << 16 ? std::optional<int>(number) : std::nullopt;
  };
  for (const auto& [index, count] : std::initializer_list<Starter>{
           {"OMPI_COMM_WORLD_LOCAL_RANK", NumberIn("OMPI_COMM_WORLD_LOCAL_SIZE")},
           {"MPI_LOCALRANKID", NumberIn("MPI_LOCALNRANKS")},
           {"PALS_LOCAL_RANKID", NumberIn("PALS_LOCAL_SIZE")},
           {"JSM_NAMESPACE_LOCAL_RANK", NumberIn("JSM_NAMESPACE_LOCAL_SIZE")},  // LSF's jsrun.
           {"FLUX_TASK_LOCAL_ID", FluxTasksOnNode()},
           {"SLURM_LOCALID", SlurmTasksOnNode()}}) {
    if (count || GetEnv(index)) return {plausible(NumberIn(index), 0), plausible(count, 1)};
  }
  return {};
}

// A batch script has Slurm's variables too, but no step.
Task ThisTask() {
  using Starter = std::pair<const char*, const char*>;
  for (const auto& [index_name, count_name] :
       std::initializer_list<Starter>{{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                      {"PMI_RANK", "PMI_SIZE"},
                                      {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
                                      {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
                                      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
                                      {"SLURM_PROCID", SlurmStep() ? "SLURM_NTASKS" : ""}}) {
    const std::optional<uint32_t> index = NumberIn(index_name), count = NumberIn(count_name);
    if (index && count && index < count && count <= 1U << 20)
      return {static_cast<int>(*index), static_cast<int>(*count)};
  }
  return {};
}

// MPI comes before Slurm, since mpirun may run inside a step.
std::optional<std::string> JobStep() {
  if (IsOnlyTask()) return std::nullopt;
  for (const char* name : {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PALS_APID", "PMI_PORT"}) {
    if (auto id = GetEnv(name)) return id;
  }
  return PmiServer() ? PmiServer() : SlurmStep();
}

}  // namespace rankmux::node
