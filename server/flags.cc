#include "server/flags.h"

#include "CLI/CLI.hpp"
#include "node/daemon_report.h"
#include "proto/version.h"

namespace rankmux::server {

std::optional<int> ParseFlags(int argc, char** argv, Flags& flags) {
  CLI::App app("Owns one GPU and computes for all ranks of a job on this node.", "rankmuxd");
  app.footer("RANKMUX_DIR overrides the folder of the sockets.");
  app.set_version_flag("--version", std::string("rankmuxd ") + wire::kVersion);
  app.option_defaults()->always_capture_default()->take_last();
  flags.command.assign(argv, argv + argc);
  app.add_option("--backend", flags.backend, "auto takes a GPU if there is one, else the CPU")
      ->check(CLI::IsMember(wire::kBackends));
  app.add_option("--device", flags.device, "An id from --list-devices; by default the first")
      ->check([&](const std::string& id) {
        if (flags.backend == "auto") return "it needs a --backend other than auto";
        return id.find_first_of("/.,") == std::string::npos ? "" : "it is no device's id";
      });
  app.add_flag("--list-devices", flags.list_devices, "Print the visible devices as JSON, and exit")
      ->excludes("--device");
  app.add_flag("--list-libraries", flags.list_libraries,
               "Print where the libraries of the GPU's vendor are found as JSON, and exit")
      ->excludes("--list-devices");
  app.add_flag("--self-test", flags.self_test,
               "Check the device against the reference, print each case that passes, and exit")
      ->excludes("--list-devices");
  app.add_flag("--until-unused", flags.until_unused,
               "Stop when no client and no `rankmux run` is left");
  app.add_flag("--no-batching", flags.no_batching, "Give every request launches of its own");
  app.add_option("--device-memory", flags.device_memory,
                 "The most to allocate on a GPU, such as 20GiB; idle data then moves to the host")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
      ->default_str("");
  app.add_option("--pinned-memory", flags.pinned_memory, "The most to page-lock for one client")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
      ->default_str("16GiB");
  app.add_option("--hang-seconds", flags.hang_seconds,
                 "A device without progress for so long has failed; by default 300 on a GPU, and 0 "
                 "is never")
      ->check(CLI::Range(0.0, 1e6));
  app.add_option("--restarts", flags.restarts,
                 "How often to start anew after the device has failed")
      ->check(CLI::Range(0, 100));
  app.add_option("--restarted", flags.restarted)->group("");
  app.add_option(node::kReportFlag, flags.report_fd)->group("");
  app.add_option("--trace", flags.trace, "Write a timeline for Perfetto")->type_name("FILE");
  app.add_option("--log-level", flags.log_level, "debug also shows refused requests")
      ->check(CLI::IsMember({"debug", "info", "warn", "error"}));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return std::nullopt;
}

}  // namespace rankmux::server
