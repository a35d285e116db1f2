#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/grid/engine.h"
#include "proto/wire.h"
#include "server/handlers.h"

namespace rankmux::server {
namespace {

static_assert(sizeof(grid::Task) == wire::kTaskBytes && sizeof(grid::Set) == wire::kSetBytes);

// A batch is full at either of these. That much work fills a GPU, and more would only make the
// first ranks of a batch wait for the last.
constexpr double kBatchTasks = 1 << 15;
constexpr double kBatchDoubles = 1 << 21;

// Its plan needs no saving, as the same list always gives the same.
class ResidentList final : public Resident {
 public:
  explicit ResidentList(std::shared_ptr<const grid::TaskList> list) : list_(std::move(list)) {}

  const grid::TaskList& list() const { return *list_; }
  const grid::Plan& plan() const { return *plan_; }  // After Fetch, which an empty list never gets.

 private:
  absl::Status Load(Worker& worker) override {
    ASSIGN_OR_RETURN(plan_, worker.grid->Prepare(*list_));
    device_bytes = plan_->device_bytes();
    return absl::OkStatus();
  }

  absl::Status Evict(Worker& /*worker*/) override {
    plan_ = nullptr;
    return absl::OkStatus();
  }

  const std::shared_ptr<const grid::TaskList> list_;
  std::shared_ptr<const grid::Plan> plan_;
};

class PrepareJob final : public RequestJob {
 public:
  PrepareJob(std::shared_ptr<ResidentList> resident, Resources& resources, Done done)
      : RequestJob(std::move(done)), resident_(std::move(resident)), resources_(resources) {
    Needs(*resident_);
  }

  absl::Status Run(Worker& worker, std::span<Job* const> /*batch*/) override {
    return resident_->Fetch(worker);
  }

 private:
  absl::StatusOr<v1::Reply> Conclude() override { return WithHandle(resources_.Add(resident_)); }

  const std::shared_ptr<ResidentList> resident_;
  Resources& resources_;
};

template <class Call>
class CallJob final : public RequestJob {
 public:
  CallJob(std::shared_ptr<ResidentList> resident, Call call, Lease lease, Done done)
      : RequestJob(std::move(done)),
        resident_(std::move(resident)),
        call_(std::move(call)),
        lease_(std::move(lease)) {
    Needs(*resident_);
  }

  bool Matches(const Job& other) const override {
    const auto* job = dynamic_cast<const CallJob*>(&other);
    return job != nullptr && job->list().problem().orthorhombic == list().problem().orthorhombic;
  }

  double size() const override {
    const auto doubles = static_cast<double>(list().matrix_length() + list().grid_points());
    return std::max(
        {1.0 / grid::Engine::kMaxBatch, list().num_tasks() / kBatchTasks, doubles / kBatchDoubles});
  }

  absl::Status Run(Worker& worker, std::span<Job* const> batch) override {
    std::vector<grid::Work<Call>> works;
    for (const Job* job : batch) {
      const auto& self = static_cast<const CallJob&>(*job);
      RETURN_IF_ERROR(self.resident_->Fetch(worker));
      works.push_back({self.list(), self.resident_->plan(), self.call_});
    }
    RETURN_IF_ERROR(worker.grid->Run(works));
    kernel_seconds_ = worker.grid->kernel_seconds();
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<v1::Reply> Conclude() override {
    grid::ZeroUnreached(list(), call_);
    return v1::Reply();
  }

  const grid::TaskList& list() const { return resident_->list(); }

  const std::shared_ptr<ResidentList> resident_;
  const Call call_;
  const Lease lease_;
};

// An empty list needs no back end, so its jobs are finished without being run.
JobOrError UnlessEmpty(const grid::TaskList& list, std::unique_ptr<Job> job) {
  if (list.num_tasks() > 0) return job;
  job->Finish(absl::OkStatus(), {});
  return nullptr;
}

template <class Call>
JobOrError AcceptCall(uint64_t task_list, Call call, Lease lease, const Resources& resources,
                      const Done& done) {
  ASSIGN_OR_RETURN(const auto resident, resources.Find<ResidentList>("task_list", task_list));
  RETURN_IF_ERROR(lease.status());
  RETURN_IF_ERROR(grid::Check(resident->list(), call));
  return UnlessEmpty(resident->list(), std::make_unique<CallJob<Call>>(resident, std::move(call),
                                                                       std::move(lease), done));
}

absl::StatusOr<grid::Level> Decode(const v1::Level& message) {
  if (message.npts_global_size() != 3 || message.npts_local_size() != 3 ||
      message.shift_local_size() != 3 || message.border_width_size() != 3 ||
      message.dh_size() != 9 || message.dh_inv_size() != 9) {
    return Invalid(
        "a level needs 3 values in each of npts_global, npts_local, shift_local and border_width, "
        "and 9 in dh and dh_inv");
  }
  grid::Level level = {};
  for (int d = 0; d < 3; ++d) {
    level.npts_global[d] = message.npts_global(d);
    level.npts_local[d] = message.npts_local(d);
    level.shift_local[d] = message.shift_local(d);
    level.border_width[d] = message.border_width(d);
    for (int j = 0; j < 3; ++j) {
      level.dh[d][j] = message.dh(3 * d + j);
      level.dh_inv[d][j] = message.dh_inv(3 * d + j);
    }
  }
  return level;
}

absl::StatusOr<grid::Problem> Decode(const v1::CreateTaskList& request, const Resources& from) {
  constexpr size_t kMaxBasisValues = size_t{1} << 24;
  if (request.kinds_size() > grid::kMaxKinds) {
    return Invalid("kinds has %d elements, and the limit is %d", request.kinds_size(),
                   grid::kMaxKinds);
  }
  grid::Problem problem = {.orthorhombic = request.orthorhombic()};
  for (const v1::Level& level : request.levels()) {
    ASSIGN_OR_RETURN(problem.levels.emplace_back(), Decode(level));
  }
  Lease lease;
  for (const v1::Basis& basis : request.kinds()) {
    problem.kinds.push_back({basis.nsgf(), basis.maxco(), basis.maxpgf(),
                             lease.Copy<grid::Set>(from, "sets", basis.sets(), grid::kMaxSets),
                             lease.Copy<double>(from, "sphi", basis.sphi(), kMaxBasisValues),
                             lease.Copy<double>(from, "zet", basis.zet(), kMaxBasisValues)});
  }
  problem.atom_positions =
      lease.Copy<grid::Vec3>(from, "atom_positions", request.atom_positions(), grid::kMaxAtoms);
  problem.atom_kinds =
      lease.Copy<int32_t>(from, "atom_kinds", request.atom_kinds(), grid::kMaxAtoms);
  problem.block_offsets =
      lease.Copy<int64_t>(from, "block_offsets", request.block_offsets(), grid::kMaxBlocks);
  problem.tasks = lease.Copy<grid::Task, BulkVector<grid::Task>>(from, "tasks", request.tasks(),
                                                                 grid::kMaxTasks);
  RETURN_IF_ERROR(lease.status());
  return problem;
}

}  // namespace

JobOrError Accept(const v1::CreateTaskList& request, Resources& resources, const Done& done) {
  ASSIGN_OR_RETURN(grid::Problem problem, Decode(request, resources));
  ASSIGN_OR_RETURN(const auto list, grid::TaskList::Create(std::move(problem)));
  auto resident = resources.service().residency().Make<ResidentList>(list);
  return UnlessEmpty(*list, std::make_unique<PrepareJob>(std::move(resident), resources, done));
}

JobOrError Accept(const v1::Collocate& request, Resources& resources, const Done& done) {
  Lease lease;
  grid::CollocateCall call = {.func = request.func(),
                              .pab = lease.View<double>(resources, "pab", request.pab())};
  for (const v1::Region& grid : request.grids()) {
    call.grids.push_back(lease.View<double>(resources, "grids", grid));
  }
  return AcceptCall(request.task_list(), std::move(call), std::move(lease), resources, done);
}

JobOrError Accept(const v1::Integrate& request, Resources& resources, const Done& done) {
  Lease lease;
  grid::IntegrateCall call = {.compute_tau = request.compute_tau(),
                              .hab = lease.View<double>(resources, "hab", request.hab())};
  for (const v1::Region& grid : request.grids()) {
    call.grids.emplace_back(lease.View<double>(resources, "grids", grid));
  }
  if (request.has_forces()) call.forces = lease.View<double>(resources, "forces", request.forces());
  if (request.has_virial()) call.virial = lease.View<double>(resources, "virial", request.virial());
  if (call.gradient_degree() > 0) call.pab = lease.View<double>(resources, "pab", request.pab());
  return AcceptCall(request.task_list(), std::move(call), std::move(lease), resources, done);
}

}  // namespace rankmux::server
