// How the shim takes CP2K's calls. Each hook of hooks.def is a jump through a table, so a CP2K that
// the shim does not know gets its arguments untouched, whatever they are. Nothing is set up until
// CP2K calls one of the hooks. The shim then looks up CP2K's own routines and its release, and lets
// each seam redirect the hooks that it can serve.

#ifndef RANKMUX_CLIENT_CP2K_HOOKS_H_
#define RANKMUX_CLIENT_CP2K_HOOKS_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "client/cp2k/releases.h"
#include "node/kind_counters.h"

namespace rankmux::cp2k {

// What the seams are told of the program that has loaded the shim.
struct Host {
  // Unless it is known, a seam may rely only on what CP2K does not define, such as ScaLAPACK's
  // interface, or on what the seam has tried. With --try-release it is the predecessor.
  Release release;
  bool is_newer;   // Later than all known releases, whether or not --try-release is set.
  bool opens_gpu;  // A GPU build of CP2K.

  // Why no seam can serve anything, if so. The seams then only have their calls counted.
  std::optional<node::Reason> obstacle;
};

// The Install...Seam functions. They are called once, before any hook goes on.
#define SEAM(function) void function(const Host& host);
#define HOOK(symbol)
#define IMPORT(symbol)
#include "client/cp2k/hooks.def"
#undef SEAM
#undef HOOK
#undef IMPORT

enum class Symbol : uint8_t {
#define SEAM(function)
#define HOOK(symbol) symbol,
#define IMPORT(symbol) symbol,
#include "client/cp2k/hooks.def"
#undef SEAM
#undef HOOK
#undef IMPORT
};

// The definition of a symbol outside the shim: in the program, or in any library, even one that an
// interpreter has loaded for itself. Null if there is none.
void* FindOutsideShim(const char* name);

// The untyped forms of Routine's methods.
void* OriginalOf(Symbol symbol);
void SetJumpTarget(Symbol hook, void* target);

// From now on `observer` is called before each call of the hook goes on. It sees no arguments, so
// this is safe in any release. Null ends it.
void Observe(Symbol hook, std::function<void()> observer);

// An entry of hooks.def, with the signature that a seam knows it to have.
template <class Signature>
class Routine {
 public:
  constexpr explicit Routine(Symbol symbol) : symbol_(symbol) {}

  Symbol symbol() const { return symbol_; }

  // CP2K's own. Null if this CP2K lacks it, or hides it.
  Signature* get() const { return reinterpret_cast<Signature*>(OriginalOf(symbol_)); }

  // Calls CP2K's own.
  template <class... Arguments>
  auto operator()(Arguments... arguments) const {
    return get()(arguments...);
  }

  // For an Install...Seam function: from now on, CP2K's calls of this hook go to `replacement`.
  void RedirectTo(Signature* replacement) const {
    SetJumpTarget(symbol_, reinterpret_cast<void*>(replacement));
  }

 private:
  Symbol symbol_;
};

template <class... Signatures>
bool AllExist(const Routine<Signatures>&... routines) {
  return ((routines.get() != nullptr) && ...);
}

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_HOOKS_H_
