// The host's copy of sealed tensors goes exactly if the engine says that the device has its own.

#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "kernels/backend/backend.h"
#include "kernels/triples/engine.h"
#include "server/session/test_client.h"

namespace rankmux::server {
namespace {

using absl::StrFormat;

// It holds on to the tensors exactly if it does not need them, so that counting their owners would
// give the wrong answer.
class ContraryCalculator final : public triples::Calculator {
 public:
  ContraryCalculator(const std::shared_ptr<const triples::HostTensors>& tensors, bool has_copy)
      : held_(has_copy ? tensors : nullptr) {}

  triples::BoxShape box_shape() const override { return {}; }
  bool has_copy() const override { return held_ != nullptr; }
  absl::Status Advance(triples::Sweep& /*sweep*/) override { return absl::OkStatus(); }

 private:
  const std::shared_ptr<const triples::HostTensors> held_;
};

struct ContraryBackend final : Backend {
  struct Engine final : triples::Engine {
    explicit Engine(bool has_copy) : has_copy(has_copy) {}

    absl::StatusOr<std::unique_ptr<triples::Calculator>> Load(
        std::shared_ptr<const triples::HostTensors> tensors, uint64_t /*device_bytes*/) override {
      return std::make_unique<ContraryCalculator>(tensors, has_copy);
    }

    const bool has_copy;
  };

  std::string device_name() const override { return "contrary"; }
  std::vector<std::string> kinds() const override { return {Engine::kKind}; }
  absl::StatusOr<Ceilings> MeasureCeilings() override { return Ceilings(); }
  Worker NewWorker() override {
    Worker worker;
    worker.engines[Engine::kKind] = std::make_unique<Engine>(has_copy);
    return worker;
  }

  bool has_copy = false;
};

uint64_t HostBytesAfterSealing(bool has_copy) {
  ContraryBackend backend;
  backend.has_copy = has_copy;
  Service service("contrary", backend, {});
  TestClient client(service);
  const double values[] = {-1, 1};
  const uint64_t segment = client.Make("create_segment { bytes: 16 }");
  client.Make(StrFormat("write_segment { segment: %d data: '%s' }", segment,
                        absl::CEscape({reinterpret_cast<const char*>(values), sizeof values})));
  const uint64_t tensors = client.Make("create_tensors { no: 1 nv: 1 }");
  for (int tensor = v1::TENSOR_EI; tensor <= v1::TENSOR_VPPPH; ++tensor) {
    client.Make(StrFormat(
        "write_tensor { tensors: %d tensor: %d values { segment: %d offset: %d bytes: 8 } }",
        tensors, tensor, segment, tensor == v1::TENSOR_EI ? 0 : 8));
  }
  client.Make(StrFormat("release { handle: %d }", segment));
  client.Make(StrFormat("seal_tensors { tensors: %d }", tensors));
  return service.Status().ranks(0).host_bytes();
}

TEST(SealingTest, ReleasesTheHostsCopyOnlyIfTheDeviceHasOne) {
  EXPECT_EQ(HostBytesAfterSealing(/*has_copy=*/true), 0);
  EXPECT_GT(HostBytesAfterSealing(/*has_copy=*/false), 0);
}

}  // namespace
}  // namespace rankmux::server
