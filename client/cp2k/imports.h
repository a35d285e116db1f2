// Takes over calls that CP2K makes into other libraries, by standard names such as dgemm_. The shim
// must not export those: every program that the job starts would get them. It changes the table of
// addresses in CP2K's own library instead, which no other code reads.

#ifndef RANKMUX_CLIENT_CP2K_IMPORTS_H_
#define RANKMUX_CLIENT_CP2K_IMPORTS_H_

#include <functional>
#include <string_view>

namespace rankmux::cp2k {

// Calls replace(name, original) for each function whose name is_wanted, and which the library or
// program that holds `address` imports. Its calls then go to what that returns. No other thread may
// be running in it.
void RedirectImports(const void* address, const std::function<bool(std::string_view)>& is_wanted,
                     const std::function<void*(std::string_view name, void* original)>& replace);

// Whether the library or program that holds `address` finds this function through the loader.
bool Imports(const void* address, std::string_view name);

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_IMPORTS_H_
