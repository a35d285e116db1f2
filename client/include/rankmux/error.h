#ifndef RANKMUX_ERROR_H_
#define RANKMUX_ERROR_H_

#include <stdexcept>
#include <string>

#include "rankmux/rankmux.h"

namespace rankmux {

class Error : public std::runtime_error {
 public:
  Error(rankmux_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  rankmux_status status() const { return status_; }

 private:
  rankmux_status status_;
};

// Throws for the result of a C call that has failed.
inline void Check(rankmux_status status) {
  if (status != RANKMUX_OK) throw Error(status, rankmux_last_error());
}

}  // namespace rankmux

#endif  // RANKMUX_ERROR_H_
