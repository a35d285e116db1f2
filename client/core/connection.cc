#include "client/core/connection.h"

#include <array>
#include <cstdio>
#include <new>
#include <system_error>

namespace rankmux::client {
namespace {

thread_local std::array<char, 1024> last_error;

rankmux_status Fail(rankmux_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

}  // namespace

const char* LastError() { return last_error.data(); }

rankmux_status CurrentFailure() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return Fail(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return Fail(RANKMUX_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::system_error& error) {
    return Fail(RANKMUX_RESOURCE_EXHAUSTED, error.what());
  } catch (const std::exception& error) {
    return Fail(RANKMUX_INTERNAL, error.what());
  }
}

rankmux_status Open(const Address& address, const Transport& transport, rankmux_client** client) {
  return Guarded([&] {
    NotNull("client", client) = nullptr;
    *client = new rankmux_client(address, transport);
  });
}

}  // namespace rankmux::client
