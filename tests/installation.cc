#include "tests/installation.h"

#include <utility>

namespace rankmux::testing {

namespace fs = std::filesystem;

Node::Node(Gpus gpus) {
  fs::create_directory(temporary_);
  if (gpus == Gpus::kReal) return;
  static const fs::path copy = [] {
    fs::path root = NewFolder() / "mock installation";
    fs::copy("install", root, fs::copy_options::recursive);
    fs::remove(root / "lib/rankmux/librankmux_cuda.so");
    fs::copy("kernels/plugins/librankmux_mock.so", root / "lib/rankmux/librankmux_cuda.so");
    return root;
  }();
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
