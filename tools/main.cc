// The rankmux command.

#include <algorithm>
#include <string_view>

#include "CLI/CLI.hpp"
#include "absl/log/initialize.h"
#include "kernels/grid/problem.h"
#include "proto/version.h"
#include "proto/wire.h"
#include "tools/output.h"
#include "tools/ranks.h"
#include "tools/verbs.h"

namespace rankmux::tools {
namespace {

int Main(int argc, char** argv) {
  Options options;
  int (*chosen)(const Options&) = nullptr;

  CLI::App app("Talks to rankmuxd, the daemon that computes for all ranks of a node.", "rankmux");
  app.footer("Exit status: 0 done, 1 a wrong result or a failure, 2 bad usage or bad input.");
  app.set_version_flag("--version", std::string("rankmux ") + wire::kVersion);
  app.option_defaults()->always_capture_default();
  app.require_subcommand(1);
  const auto add_verb = [&](CLI::App* parent, const char* name, auto* verb, const char* purpose) {
    return parent->add_subcommand(name, purpose)->callback([&chosen, verb] { chosen = verb; });
  };
  CLI::App* run =
      add_verb(&app, "run", Run, "Run the command that follows -- with a daemon at hand");
  CLI::App* doctor =
      add_verb(&app, "doctor", Doctor, "Show what this node offers, and what is wrong");
  CLI::App* replay = add_verb(&app, "replay", Replay,
                              "Play captures as mock ranks, all at once, and check the results");
  CLI::App* triples =
      add_verb(&app, "triples", Triples, "Compute (T) and (cT) from the files of atrip or cc4s");
  CLI::App* status = add_verb(&app, "status", Status, "Show what the running daemon is doing");
  CLI::App* bench = app.add_subcommand("bench", "Measure speed")->require_subcommand(1);
  CLI::App* grid = add_verb(bench, "grid", BenchGrid,
                            "Time grid calls on the task lists of captures, all ranks at once");
  CLI::App* multiply = add_verb(bench, "multiply", BenchMultiply,
                                "Time block products: synthetic batches, and those of captures");
  CLI::App* bench_triples = add_verb(bench, "triples", BenchTriples, "Time (T) on random tensors");
  CLI::App* latency = add_verb(bench, "latency", BenchLatency, "Time requests that have no work");

  run->usage("rankmux run [OPTIONS] -- COMMAND [ARGUMENT...]");
  run->add_option("--backend", options.daemon.backend, "With --cp2k, auto takes a GPU or nothing")
      ->check(CLI::IsMember(wire::kBackends));
  CLI::Option* cp2k =
      run->add_flag("--cp2k", options.cp2k, "Take over the grid work and DBM of CP2K");
  run->add_option("--dbm", options.dbm, "Which block multiplications; auto takes those that gain")
      ->check(CLI::IsMember({"auto", "all", "none"}))
      ->needs(cp2k);
  run->add_flag("--strict", options.strict, "Fail where CP2K would do that work itself")
      ->needs(cp2k);
  run->add_option("--record", options.record, "Write captures of CP2K's calls")
      ->type_name("DIR")
      ->needs(cp2k);
  doctor->add_option("--cp2k", options.cp2k_program, "Also check whether this CP2K can be served")
      ->type_name("PATH");

  doctor->add_option("--backend", options.daemon.backend, "The one whose devices are shown")
      ->check(CLI::IsMember(wire::kBackends));
  doctor->add_flag("--self-test", options.self_test,
                   "Also check each device against the reference");

  AddAtripFlags(*triples, options.triples);
  for (CLI::App* verb : {triples, bench_triples}) {
    verb->add_option("--device-memory", options.device_memory,
                     "The most to take of a GPU, such as 20GiB; larger tensors are streamed")
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
        ->default_str("");
  }
  bench_triples->add_option("--sizes", options.sizes, "The jobs")
      ->delimiter(',')
      ->type_name("NOxNV");
  bench_triples->add_option("--seconds", options.seconds, "Each stops after about so long")
      ->check(CLI::Range(1e-3, 1e6));
  bench_triples->add_flag("--complex", options.triples.job.is_complex, "With complex tensors");
  bench_triples->add_flag("--cT", options.triples.job.with_ct,
                          "With (cT), whose flops do not count");

  for (CLI::App* verb : {replay, triples, grid, multiply, bench_triples, latency}) {
    verb->add_option("--backend", options.daemon.backend,
                     "A private daemon is started unless the running one has this back end")
        ->check(CLI::IsMember(wire::kBackends));
  }
  for (CLI::App* verb : {replay, grid}) {
    verb->add_option("FILE", options.files, "Captures or .task files")->required()->default_str("");
    verb->add_option("--ranks", options.ranks, "Processes for each file")
        ->check(CLI::Range(1, kMaxRanks));
  }
  for (CLI::App* verb : {replay, triples, grid, multiply, bench_triples}) {
    verb->add_option("--transport", options.transport, "The carrier")
        ->check(CLI::IsMember({"shm", "grpc"}));
  }
  for (CLI::App* verb : {replay, grid, multiply}) {
    verb->add_flag("--no-batching", options.daemon.no_batching,
                   "Use a private daemon that does not batch");
  }
  for (CLI::App* verb : {status, triples, grid, multiply, bench_triples, latency})
    verb->add_flag("--json", options.json, "Print JSON");
  status->add_flag("--prometheus", options.prometheus, "Print Prometheus's text format")
      ->excludes("--json");
  status->add_flag("--watch", options.watch, "Print it anew every second, until the daemon stops");
  replay->add_option("--output", options.output, "Write the computed arrays to DIR/<file name>")
      ->type_name("DIR");
  for (CLI::App* verb : {grid, multiply}) {
    verb->add_option("--repeats", options.repeats, "Timed calls of each kind")
        ->check(CLI::Range(1, 10000));
  }
  grid->add_option("--peer", options.peer, "Also time this library, which exports CP2K's grid API")
      ->type_name("LIB");
  grid->add_option("--peer-repeats", options.peer_repeats, "The same for the peer")
      ->check(CLI::Range(1, 10000));
  grid->add_flag("--tau", options.tau, "Time the kinetic energy density instead of the density");
  CLI::Option* l =
      grid->add_option("--l", options.l, "Give every set one shell of this angular momentum")
          ->check(CLI::Range(0, grid::kMaxL));
  grid->add_option("--l-atoms", options.l_atoms, "Only the sets of the first N atoms")
      ->type_name("N")
      ->check(CLI::PositiveNumber)
      ->needs(l);

  multiply->add_option("FILE", options.files, "Multiply captures, whose batches are also streamed")
      ->default_str("");
  multiply->add_option("--ranks", options.ranks, "Processes that stream")
      ->check(CLI::Range(1, kMaxRanks));
  multiply->add_option("--workloads", options.workloads, "The synthetic batches")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"deep", "shallow", "libsmm_acc", "none"}));
  multiply
      ->add_option("--shapes", options.shapes, "Of the deep and shallow ones; 5/13 mixes two sizes")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("MxNxK");
  multiply->add_option("--tasks", options.tasks, "In each of those")
      ->check(CLI::Range(1, int{RANKMUX_MAX_MULTIPLY_TASKS}));
  multiply
      ->add_option("--peer", options.peer,
                   "Also time this library, which exports CP2K's DBM kernel")
      ->type_name("LIB");

  // The command's words are taken as they are. The parser would split some of them.
  if (argc > 1 && argv[1] == run->get_name()) {
    char** separator = std::find(argv, argv + argc, std::string_view("--"));
    options.command.assign(std::min(separator + 1, argv + argc), argv + argc);
    argc = static_cast<int>(separator - argv);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (options.total_ranks() > kMaxRanks) {
    Complain("the files and --ranks make " + std::to_string(options.total_ranks()) +
             " ranks, and the limit is " + std::to_string(kMaxRanks));
    return 2;
  }
  absl::InitializeLog();  // Or gRPC reports every daemon that stops.
  return chosen(options);
}

}  // namespace
}  // namespace rankmux::tools

int main(int argc, char** argv) try {
  return rankmux::tools::Main(argc, argv);
} catch (const std::exception& error) {
  rankmux::tools::Complain(error.what());
  return rankmux::tools::ExitStatusOf(error);
}
