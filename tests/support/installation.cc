#include "tests/support/installation.h"

#include <csignal>
#include <fstream>
#include <map>
#include <utility>

namespace rankmux::testing {

namespace fs = std::filesystem;

static void Disguise(const fs::path& daemon) {
  fs::rename(daemon, daemon.string() + ".real");
  std::ofstream(daemon) << "#!/bin/sh\nLD_PRELOAD="
                        << fs::absolute("tests/mocks/libdisguise_opencl.so")
                        << R"( exec "$0.real" "$@")";
  fs::permissions(daemon, fs::perms::owner_all);
}

Node::Node(Gpus gpus) {
  fs::create_directory(temporary_);
  if (gpus == Gpus::kReal) return;
  static std::map<Gpus, fs::path> copies;
  fs::path& copy = copies[gpus];
  if (copy.empty()) {
    const std::string plugin = gpus == Gpus::kSabotaged  ? "sabotaged"
                               : gpus == Gpus::kEmulated ? "emulated32"
                                                         : "mock";
    copy = NewFolder() / "mock installation";
    fs::copy("install", copy, fs::copy_options::recursive);
    fs::remove(copy / "lib/rankmux/librankmux_cuda.so");
    fs::copy("tests/mocks/librankmux_" + plugin + ".so", copy / "lib/rankmux/librankmux_cuda.so");
    if (gpus == Gpus::kDisguised) Disguise(copy / "bin/rankmuxd");
  }
  rankmux_ = copy / "bin/rankmux";
}

Node::~Node() { EXPECT_TRUE(IsClean()) << "something is left in " << temporary_; }

std::unique_ptr<Process> Node::Start(const Words& arguments, const Words& environment) const {
  return std::make_unique<Process>(Words{rankmux_} + arguments,
                                   Words{"TMPDIR=" + temporary_.string()} + environment);
}

nlohmann::json Node::Status(const Words& environment) const {
  Outcome status;
  EXPECT_TRUE(
      Eventually([&] { return (status = Run({"status", "--json"}, environment)).status == 0; }));
  return nlohmann::json::parse(status.out);
}

void Node::KillDaemon(const Words& environment) const {
  const nlohmann::json doomed = Status(environment);
  kill(doomed["pid"], SIGKILL);
  if (doomed["restarts"] == 3) return;
  EXPECT_TRUE(Eventually([&] { return Status(environment)["pid"] != doomed["pid"]; }));
}

Words LocalMpi(const std::string& home) {
  return {"UCX_TLS=self,sm",
          "MPIR_CVAR_CH4_PROGRESS_THROTTLE=1",
          "TMPDIR=/tmp",
          "HOME=" + home,
          "OMPI_ALLOW_RUN_AS_ROOT=1",
          "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
          "OMPI_MCA_pml=ob1",
          "OMPI_MCA_btl=^tcp,openib",
          "OMPI_MCA_oob_tcp_if_include=lo",
          "OMPI_MCA_plm=^rsh,ssh,slurm",
          "OMPI_MCA_rmaps_base_oversubscribe=1",
          "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe"};
}

int Occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

void PrintTo(const Outcome& outcome, std::ostream* out) {
  *out << "exit status " << outcome.status << "\n" << outcome.out << outcome.err;
}

RunningDaemon::RunningDaemon(const Words& flags, std::string directory)
    : directory_(std::move(directory)),
      process_(Words{Installed("bin/rankmuxd")} + flags, environment()) {
  EXPECT_TRUE(Eventually([&] { return Rankmux({"status"}).status == 0; }));
}

Outcome RunningDaemon::Rankmux(const Words& arguments) const {
  return Process(Words{Installed("bin/rankmux")} + arguments, environment()).Wait();
}

nlohmann::json RunningDaemon::Status() const {
  return nlohmann::json::parse(Rankmux({"status", "--json"}).out);
}

}  // namespace rankmux::testing
