// The C functions for asynchronous requests of any kind.

#include <memory>

#include "client/core/connection.h"
#include "client/core/request.h"

using rankmux::client::Guarded;
using rankmux::client::NotNull;

rankmux_status rankmux_progress(rankmux_request* request, double* fraction) {
  return Guarded([&] {
    NotNull("fraction", fraction) = NotNull("request", request).Follow(/*cancel=*/false);
  });
}

rankmux_status rankmux_cancel(rankmux_request* request) {
  return Guarded([&] { NotNull("request", request).Follow(/*cancel=*/true); });
}

int rankmux_ready(rankmux_request* request) {
  bool ready = true;
  Guarded([&] { ready = NotNull("request", request).Ready(); });
  return ready ? 1 : 0;
}

rankmux_status rankmux_wait(rankmux_request* request) {
  const std::unique_ptr<rankmux_request> owner(request);
  return Guarded([&] { NotNull("request", request).Wait(); });
}
