// CP2K's grids and matrix blocks are allocated in shared memory, so that calls copy nothing. They
// stay valid if the daemon dies.

#include <memory>
#include <unordered_map>
#include <utility>

#include "client/cp2k/grid/seam.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k {
namespace {

struct SharedBuffer {
  rankmux::Buffer memory;
  Buffer view = {memory.size() * sizeof(double), memory.data(), nullptr};
};

auto& SharedBuffers() {
  static auto* buffers = new std::unordered_map<const Buffer*, std::unique_ptr<SharedBuffer>>();
  return *buffers;
}

}  // namespace

void CreateSharedBuffer(int length, Buffer** buffer) {
  if (SharedBuffers().contains(*buffer)) {
    if (std::cmp_less_equal(length, (*buffer)->length())) return;
    SharedBuffers().erase(std::exchange(*buffer, nullptr));
  }
  const bool shared = *buffer == nullptr && TryDaemon(Kind::kGrid, [&](const Client& client) {
    auto made = std::make_unique<SharedBuffer>(client.Allocate(length));
    Buffer* view = &made->view;
    SharedBuffers().emplace(view, std::move(made));
    *buffer = view;
  });
  if (!shared) original::create_buffer(length, buffer);
}

void FreeSharedBuffer(Buffer* buffer) {
  if (SharedBuffers().erase(buffer) == 0) original::free_buffer(buffer);
}

}  // namespace rankmux::cp2k
