#include "client/cp2k/hooks.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "base/environment.h"
#include "client/cp2k/recording.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k {
namespace {

constexpr std::array kNames = {
#define SEAM(function)
#define HOOK(symbol) #symbol,
#define IMPORT(symbol) #symbol,
#include "client/cp2k/hooks.def"
#undef SEAM
#undef HOOK
#undef IMPORT
};

constexpr std::array kSeams = {
#define SEAM(function) &(function),
#define HOOK(symbol)
#define IMPORT(symbol)
#include "client/cp2k/hooks.def"
#undef SEAM
#undef HOOK
#undef IMPORT
};

// Both by Symbol. They change only during InstallSeams.
std::array<void*, kNames.size()> originals, jump_targets;

// By Symbol. Never destroyed, since CP2K may call hooks while it exits.
auto& Observers() {
  static auto* observers = new std::array<std::function<void()>, kNames.size()>();
  return *observers;
}

std::string Version() {
  constexpr Routine<void(char*, int)> kGetVersion(Symbol::cp2k_get_version);
  if (kGetVersion.get() == nullptr) return "a CP2K that tells no version";
  std::array<char, 256> text = {};
  kGetVersion(text.data(), int{text.size()});
  return text.data();
}

bool OpensGpu() {
  constexpr Routine<int()> kDeviceCount(Symbol::offload_get_device_count);
  return kDeviceCount.get() != nullptr && kDeviceCount() > 0;
}

void InstallSeams() {
  for (size_t i = 0; i < kNames.size(); ++i) originals[i] = FindOutsideShim(kNames[i]);
  jump_targets = originals;
  ++RunCounters::OfThisProcess().cp2k_ranks;

  // Even without a daemon, a rank must record, or join the exchanges of other nodes.
  const bool needs_seams = IsRecording() || GetEnv(node::kAllRanksVariable);
  const std::string version = Version();
  const Release release(version);
  const bool tries_release = GetEnv(node::kTryReleaseVariable).has_value();
  Host host = {tries_release ? release.Predecessor() : release, release.IsNewer()};
  const std::string unknown = "this is " + version + ", and the shim knows " + KnownReleases();
  if (host.release.IsNewer() &&
      RunCounters::OfThisProcess().IsFirst(RunCounters::Warning::kVersion)) {
    std::fprintf(stderr, "rankmux: %s; it takes what it can check, and --try-release tries more\n",
                 unknown.c_str());
  }
  if (!host.release.IsKnown() && !host.is_newer) {
    WarnOnce(RunCounters::Warning::kVersion, unknown, "CP2K does the work itself");
    host.obstacle = Reason::kUnknownRelease;
  } else if (GetEnv(node::kNoDaemonVariable) && !needs_seams) {
    host.obstacle = WhyNoDaemon();
  } else {
    host.opens_gpu = OpensGpu();
  }
  if (host.opens_gpu) {
    WarnOnce(
        RunCounters::Warning::kOpensGpu, "this CP2K opens the GPU itself, once for each rank",
        "rankmux gets only the grid work of `&GRID BACKEND CPU`, and a CPU-only build suits it "
        "better");
  }
  for (const auto install : kSeams) install(host);
}

}  // namespace

void* FindOutsideShim(const char* name) {
  std::vector<std::string> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* names) {
        static_cast<std::vector<std::string>*>(names)->emplace_back(object->dlpi_name);
        return 0;
      },
      &objects);
  Dl_info shim = {}, found = {};
  dladdr(&originals, &shim);
  for (const std::string& object : objects) {
    void* handle = dlopen(object.empty() ? nullptr : object.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    void* symbol = dlsym(handle, name);
    dlclose(handle);
    if (dladdr(symbol, &found) != 0 && found.dli_fbase != shim.dli_fbase) return symbol;
  }
  return nullptr;
}

void* OriginalOf(Symbol symbol) { return originals[static_cast<size_t>(symbol)]; }

void SetJumpTarget(Symbol hook, void* target) { jump_targets[static_cast<size_t>(hook)] = target; }

void Observe(Symbol hook, std::function<void()> observer) {
  Observers()[static_cast<size_t>(hook)] = std::move(observer);
}

// For the jumps of jumps.cc.
extern "C" [[gnu::used, gnu::visibility("hidden")]] void* rankmux_jump_target(
    size_t symbol) noexcept {
  // A seam may call CP2K while it is installed, and CP2K's routines call each other.
  static thread_local bool has_entered = false;
  if (!std::exchange(has_entered, true)) {
    [[maybe_unused]] static const bool once = (InstallSeams(), true);
  }
  if (const auto& observer = Observers()[symbol]) observer();
  if (jump_targets[symbol] != nullptr) return jump_targets[symbol];
  std::fputs(
      "rankmux: this program lacks or hides CP2K's own functions; relink it with "
      "-lrankmux_cp2k_wrap, and without --exclude-libs or a version script\n",
      stderr);
  std::exit(1);
}

}  // namespace rankmux::cp2k
