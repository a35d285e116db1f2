#include "tools/triples/options.h"

#include "CLI/CLI.hpp"

namespace rankmux::tools {

void AddAtripFlags(CLI::App& verb, TriplesOptions& options) {
  const CLI::Validator count = CLI::Range(int64_t{0}, INT64_MAX).description("");
  verb.option_defaults()->always_capture_default(false);
  verb.add_option("--no", options.job.no, "Occupied orbitals")
      ->required()
      ->check(CLI::Range(1, TriplesSize::kMaxOccupied));
  verb.add_option("--nv", options.job.nv, "Virtual orbitals")
      ->required()
      ->check(CLI::Range(1, TriplesSize::kMaxVirtual));
  for (int tensor = 0; tensor < RANKMUX_NUM_TENSORS; ++tensor) {
    const TensorSpec& kind = kTensorSpecs[tensor];
    verb.add_option("--" + std::string(kind.name), options.files[tensor], std::string(kind.meaning))
        ->required(tensor < RANKMUX_JHHHP)
        ->type_name("FILE");
  }
  verb.add_flag("--complex", options.job.is_complex, "Amplitudes and integrals are complex");
  verb.add_flag("--cT", options.job.with_ct, "Also compute (cT); the two J files imply it");
  verb.add_option("--max-iterations", options.max_iterations, "Stop after so many tuples")
      ->check(count);
  verb.add_option("-%", options.report_percent, "Log progress every so many percent")
      ->capture_default_str();
  verb.add_option("--mod", options.report_tuples, "With -% 0, log it every so many tuples");

  verb.add_option("--checkpoint-path", options.checkpoint_path, "By default checkpoint.yaml")
      ->type_name("FILE");
  verb.add_option("--checkpoint-it", options.checkpoint_tuples, "Write it every so many tuples")
      ->check(count);
  verb.add_option("--checkpoint-%", options.checkpoint_percent, "Or every so many percent")
      ->check(CLI::Range(0.0, 100.0));
  verb.add_flag("--nocheckpoint", options.no_checkpoint, "Neither resume from it nor write it");

  constexpr char kIgnored[] = "Accepted for atrip's sake, and ignored";
  verb.add_option("--dist")->check(CLI::IsMember({"group", "naive"}))->group(kIgnored);
  for (const char* flag : {"--ijkabc", "--keep-vppph", "--rank-round-robin", "--barrier",
                           "--blocking", "--nochrono"}) {
    verb.add_flag(flag)->group(kIgnored);
  }
}

}  // namespace rankmux::tools
