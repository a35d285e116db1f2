// Plays a session through the handlers, their validators and the CPU kernels. An input is a request
// in protobuf's text format on each line, then a zero byte, and then the first bytes of segment 1.
// New objects get the handles 2, 3 and so on.

#include <algorithm>
#include <cstdlib>
#include <future>
#include <numeric>
#include <string>
#include <utility>

#include "absl/log/globals.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/text_format.h"
#include "hwy/contrib/thread_pool/thread_pool.h"
#include "kernels/backend/cpu_engines.h"
#include "kernels/backend/host_arrays.h"
#include "kernels/grid/engine.h"
#include "kernels/pw/field.h"
#include "kernels/sparse/engine.h"
#include "kernels/triples/engine.h"
#include "proto/wire.h"
#include "server/session/session.h"
#include "tests/fuzz/target.h"

namespace rankmux::testing {
namespace {

constexpr uint64_t kSegmentBytes = 1 << 16;

// Refuses the valid lists that would take long.
class QuickGridEngine final : public grid::Engine {
 public:
  explicit QuickGridEngine(std::unique_ptr<KindEngine> real)
      : real_(static_cast<grid::Engine*>(real.release())) {}

  absl::StatusOr<std::shared_ptr<const grid::Plan>> Prepare(const grid::TaskList& list) override {
    const auto is_wide = [&](const grid::Task& task) {
      return task.radius * std::ranges::max(list.lattices()[task.level].steps_per_bohr) > 30;
    };
    if (list.grid_points() > 100'000 || std::ranges::any_of(list.problem().tasks, is_wide))
      return absl::ResourceExhaustedError("too slow");
    return real_->Prepare(list);
  }
  absl::Status Run(std::span<const grid::Work<grid::CollocateCall>> batch) override {
    return real_->Run(batch);
  }
  absl::Status Run(std::span<const grid::Work<grid::IntegrateCall>> batch) override {
    return real_->Run(batch);
  }

 private:
  const std::unique_ptr<grid::Engine> real_;
};

// Refuses the valid products whose results may be large.
class QuickSparseEngine final : public sparse::Engine {
 public:
  explicit QuickSparseEngine(std::unique_ptr<KindEngine> real)
      : real_(static_cast<sparse::Engine*>(real.release())) {}

  absl::StatusOr<std::unique_ptr<sparse::Result>> Multiply(
      const sparse::Product& product) override {
    const auto elements = [](const sparse::Axis& axis) {
      return std::reduce(axis.sizes.begin(), axis.sizes.end(), 1.0);
    };
    if (elements(product.rows) * elements(product.columns) > 1e6)
      return absl::ResourceExhaustedError("too slow");
    return real_->Multiply(product);
  }
  absl::Status Fetch(const sparse::Result& result,
                     std::span<const sparse::Delivery> deliveries) override {
    return real_->Fetch(result, deliveries);
  }

 private:
  const std::unique_ptr<sparse::Engine> real_;
};

template <class Quick>
void Wrap(Worker& worker) {
  std::unique_ptr<KindEngine>& engine = worker.engines.at(Quick::kKind);
  engine = std::make_unique<Quick>(std::move(engine));
}

class QuickBackend final : public Backend {
  std::string device_name() const override { return "quick"; }
  std::vector<std::string> kinds() const override { return CpuEngines::Kinds(); }
  Worker NewWorker() override {
    Worker worker = {.arrays = NewHostArrayEngine()};
    CpuEngines::Equip(worker, {pool_, *worker.heartbeat});
    Wrap<QuickGridEngine>(worker);
    Wrap<QuickSparseEngine>(worker);
    return worker;
  }
  absl::StatusOr<Ceilings> MeasureCeilings() override { return Ceilings(); }

  hwy::ThreadPool pool_{0};
};

// Whether a message has a grid that is valid but large, anywhere.
bool HasLargeGrid(const google::protobuf::Message& message) {
  const auto* reflection = message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection->ListFields(message, &fields);
  return std::ranges::any_of(fields, [&](const auto* field) {
    if (field->name() == "npts") {
      double points = 1;
      for (const int32_t each : reflection->GetRepeatedFieldRef<int32_t>(message, field))
        points *= each;
      return points > 1000 && points <= pw::kMaxPoints;
    }
    if (field->message_type() == nullptr) return false;
    if (!field->is_repeated()) return HasLargeGrid(reflection->GetMessage(message, field));
    for (int i = 0; i < reflection->FieldSize(message, field); ++i) {
      if (HasLargeGrid(reflection->GetRepeatedMessage(message, field, i))) return true;
    }
    return false;
  });
}

// Whether a request is valid but large. One past a limit is let through, for the daemon to refuse.
bool TakesLong(const v1::Request& request) {
  const auto large = [](auto value, auto small, auto limit) {
    return value > small && value <= limit;
  };
  const uint64_t length = std::max(request.create_array().length(), request.grow_array().length());
  const v1::CreateTensors& tensors = request.create_tensors();
  const v1::OpenShell& shell = tensors.open_shell();
  return HasLargeGrid(request) ||
         large(request.create_segment().bytes(), kSegmentBytes, uint64_t{1} << 50) ||
         large(length, kSegmentBytes, uint64_t{DeviceArray::kMaxLength}) ||
         large(request.multiply().extra_repeats(), 3U, 1000U) ||
         large(std::max({tensors.no(), shell.no_alpha(), shell.no_beta()}), 8,
               triples::kMaxOccupied) ||
         large(std::max({tensors.nv(), shell.nv_alpha(), shell.nv_beta()}), 12,
               triples::kMaxVirtual) ||
         large(tensors.naux(), 40, triples::kMaxAuxiliary);
}

class Player {
 public:
  explicit Player(server::Service& service)
      : session_(service, wire::kMaxChunkBytes, [this](v1::Reply reply) {
          std::exchange(reply_, {}).set_value(std::move(reply));
        }) {}

  // Whether it has succeeded.
  bool Play(const v1::Request& request) {
    const v1::Reply reply = Ask(request);
    const auto code = static_cast<absl::StatusCode>(reply.code());
    if (code == absl::StatusCode::kInternal || code == absl::StatusCode::kAborted) std::abort();
    if (reply.handle() != 0) {
      v1::Request rename;
      rename.mutable_restore()->set_earlier(++handles_);
      rename.mutable_restore()->set_handle(reply.handle());
      Ask(rename);
    }
    return reply.code() == 0;
  }

 private:
  v1::Reply Ask(const v1::Request& request) {
    std::future<v1::Reply> reply = reply_.get_future();
    session_.Handle(request, {});
    return reply.get();
  }

  std::promise<v1::Reply> reply_;
  uint64_t handles_ = 0;
  server::Session session_;
};

}  // namespace

bool Accepts(std::string_view input) {
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);  // The text parser logs its errors.
  static QuickBackend backend;
  static server::Service service("quick", backend, {});
  const auto [script, data] = std::pair<std::string_view, std::string_view>(
      absl::StrSplit(input, absl::MaxSplits(absl::ByChar('\0'), 1)));

  Player player(service);
  v1::Request request;
  request.mutable_create_segment()->set_bytes(kSegmentBytes);
  player.Play(request);
  request.mutable_write_segment()->set_segment(1);
  request.mutable_write_segment()->set_data(data);
  bool accepted = player.Play(request);
  for (const std::string_view line : absl::StrSplit(script, '\n', absl::SkipEmpty())) {
    accepted &= google::protobuf::TextFormat::ParseFromString(line, &request) &&
                !TakesLong(request) && player.Play(request);
  }
  return accepted;
}

}  // namespace rankmux::testing
