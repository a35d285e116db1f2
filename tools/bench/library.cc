#include "tools/bench/library.h"

#include <dlfcn.h>

namespace rankmux::tools {

Library::Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr)
    throw Error(RANKMUX_INVALID_ARGUMENT, std::string("cannot load ") + dlerror());
}

bool Library::Has(const char* function) const { return dlsym(handle_, function) != nullptr; }

void* Library::Find(const char* function) const {
  if (void* symbol = dlsym(handle_, function)) return symbol;
  throw Error(RANKMUX_INVALID_ARGUMENT, dlerror());
}

}  // namespace rankmux::tools
