#include "tools/triples/options.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "tools/common/bad_input.h"
#include "tools/common/flags.h"

namespace rankmux::tools {
namespace {

TriplesOptions::Part ParsePart(const std::string& text) {
  const std::pair<std::string, std::string> halves = absl::StrSplit(text, absl::MaxSplits('/', 1));
  TriplesOptions::Part part = {};
  if (!absl::SimpleAtoi(halves.first, &part.index) ||
      !absl::SimpleAtoi(halves.second, &part.count) || part.index < 0 || part.index >= part.count) {
    throw CLI::ValidationError("--part", text + " is not K/N with K in 0..N-1; parts count from 0");
  }
  return part;
}

void AddDivisionFlags(CLI::App& verb, TriplesOptions& options) {
  CLI::Option* distribute =
      verb.add_option(
              "--distribute", options.distribute,
              "Under mpirun or srun: divide the job among all GPUs, through a shared folder")
          ->type_name("DIR");
  verb.add_option("--wait", options.wait_seconds, "The seconds for which a rank may be silent")
      ->capture_default_str()
      ->check(CLI::Range(2.0, 1e6))
      ->needs(distribute);
  verb.add_option_function<std::string>(
          "--part", [&options](const std::string& text) { options.part = ParsePart(text); },
          "Compute only part K of N, counted from 0")
      ->type_name("K/N")
      ->excludes(distribute);
}

void AddAtripFlags(CLI::App& verb, TriplesOptions& options) {
  const CLI::Validator count = CLI::Range(int64_t{0}, INT64_MAX).description("");
  verb.option_defaults()->always_capture_default(false);
  verb.add_option("--no", options.job.no, "Occupied orbitals")
      ->required()
      ->check(CLI::Range(1, TriplesSize::kMaxOccupied));
  verb.add_option("--nv", options.job.nv, "Virtual orbitals")
      ->required()
      ->check(CLI::Range(1, TriplesSize::kMaxVirtual));
  for (int tensor = 0; tensor < std::ssize(kTensorSpecs); ++tensor) {
    const TensorSpec& spec = kTensorSpecs[tensor];
    verb.add_option("--" + std::string(spec.name), options.files[tensor], std::string(spec.meaning))
        ->required(tensor < RANKMUX_JHHHP)
        ->type_name("FILE");
  }
  verb.add_flag("--complex", options.job.is_complex, "Amplitudes and integrals are complex");
  verb.add_flag("--cT", options.job.with_ct, "Also compute (cT); the two J files imply it");
  verb.add_option("--max-iterations", options.max_iterations,
                  "Stop after so many tuples, in all parts together")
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

}  // namespace

std::optional<TupleRange> TriplesOptions::RangeOfPart() const {
  if (!part) return std::nullopt;
  const uint64_t each = wanted_tuples() / part->count, longer = wanted_tuples() % part->count;
  const auto start = [&](uint64_t index) { return index * each + std::min(index, longer); };
  return TupleRange{start(part->index), start(part->index + 1)};
}

void AddTriplesFlags(CLI::App& verb, TriplesOptions& options) {
  AddAtripFlags(verb, options);
  AddDivisionFlags(verb, options);
  AddDeviceMemoryFlag(verb, options.device_memory);
  AddBackendFlag(verb, options.daemon);
  AddTransportFlag(verb, options.transport);
  AddJsonFlag(verb, options.json);
}

TriplesOptions Completed(TriplesOptions options) {
  const bool hhhp = !options.files[RANKMUX_JHHHP].empty(),
             ppph = !options.files[RANKMUX_JPPPH].empty();
  options.job.with_ct = options.job.with_ct || hhhp || ppph;
  if (options.job.with_ct && !(hhhp && ppph)) {
    throw BadInput(absl::StrFormat("(cT) needs both J tensors, and %s missing",
                                   hhhp   ? "--Jppph is"
                                   : ppph ? "--Jhhhp is"
                                          : "--Jhhhp and --Jppph are"));
  }
  return options;
}

}  // namespace rankmux::tools
