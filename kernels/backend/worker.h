// What one thread of the daemon computes with.

#ifndef RANKMUX_KERNELS_BACKEND_WORKER_H_
#define RANKMUX_KERNELS_BACKEND_WORKER_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/registry.h"
#include "kernels/backend/device_array.h"
#include "kernels/backend/heartbeat.h"

namespace rankmux {

// The base of the interface that each kind of work defines in kernels/KIND/engine.h. That interface
// names its kind in a constant, kKind.
//
// An engine fails with kResourceExhausted if memory ran out, and attaches a Shortage if it was the
// device's. It fails with kInternal if the device or the driver has reported an error.
class KindEngine {
 public:
  virtual ~KindEngine() = default;
};

// Different workers run at the same time, so that the copies of one overlap the kernels of another.
struct Worker {
  // REQUIRES: Backend::kinds() lists Engine::kKind.
  template <class Engine>
  Engine& engine() const {
    return static_cast<Engine&>(*engines.at(Engine::kKind));
  }

  std::unique_ptr<Heartbeat> heartbeat = std::make_unique<Heartbeat>();  // Outlives the engines.
  std::unique_ptr<ArrayEngine> arrays;
  std::map<std::string, std::unique_ptr<KindEngine>, std::less<>> engines;  // By kind.
};

// The engines that have been linked into a plug-in. `Context` is what that back end gives each of
// them. An engine's source file registers it:
//
//   const CpuEngines::Add<MyEngine> kRegistration;
template <class Context>
class EngineRegistry {
 public:
  // `Engine` is constructed from a temporary Context, whose members outlive the engine.
  template <class Engine>
  struct Add {
    Add() { const Entry entry(Engine::kKind, Make<Engine>); }
  };

  static std::vector<std::string> Kinds() {
    std::vector<std::string> kinds;
    for (const auto& [kind, make] : Entry::All()) kinds.push_back(kind);
    return kinds;
  }

  // Gives `worker` one engine of each kind.
  static void Equip(Worker& worker, const Context& context) {
    for (const auto& [kind, make] : Entry::All()) worker.engines[kind] = make(context);
  }

 private:
  using Entry = Registration<std::unique_ptr<KindEngine> (*)(const Context&)>;

  template <class Engine>
  static std::unique_ptr<KindEngine> Make(const Context& context) {
    return std::make_unique<Engine>(context);
  }
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_WORKER_H_
