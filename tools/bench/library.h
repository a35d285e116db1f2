#ifndef RANKMUX_TOOLS_BENCH_LIBRARY_H_
#define RANKMUX_TOOLS_BENCH_LIBRARY_H_

#include <string>

#include "rankmux/error.h"

namespace rankmux::tools {

// A peer's shared library, which is never unloaded. Failures are thrown.
class Library {
 public:
  explicit Library(const std::string& name);

  template <class Result = void, class... Arguments>
  Result Call(const char* function, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(Find(function))(arguments...);
  }

  // For a function that returns zero on success.
  template <class... Arguments>
  void Check(const char* function, Arguments... arguments) const {
    if (const int code = Call<int>(function, arguments...); code != 0) {
      throw Error(RANKMUX_INTERNAL,
                  std::string(function) + " has failed with code " + std::to_string(code));
    }
  }

  bool Has(const char* function) const;

 private:
  void* Find(const char* function) const;

  void* const handle_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_LIBRARY_H_
