// The requests for task lists, collocate and integrate.

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/grid/engine.h"
#include "proto/wire.h"
#include "server/session/handler.h"

namespace rankmux::server {
namespace {

static_assert(sizeof(grid::Task) == wire::kTaskBytes && sizeof(grid::Set) == wire::kSetBytes);

// A batch is full at either of these. That much work fills a GPU, and more would only make the
// first ranks of a batch wait for the last.
constexpr double kBatchTasks = 1 << 15;
constexpr double kBatchDoubles = 1 << 21;

// A task list with its plan on the device. Eviction drops the plan, since the same list always
// gives the same one.
class ResidentTaskList final : public Resident {
 public:
  explicit ResidentTaskList(std::shared_ptr<const grid::TaskList> list) : list_(std::move(list)) {}

  const grid::TaskList& list() const { return *list_; }

  // REQUIRES: Fetch has succeeded. An empty list is never fetched.
  const grid::Plan& plan() const { return *plan_; }

 private:
  absl::Status Load(Worker& worker) override {
    ASSIGN_OR_RETURN(plan_, worker.engine<grid::Engine>().Prepare(*list_));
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
  PrepareJob(std::shared_ptr<ResidentTaskList> resident, HandleTable& handles)
      : RequestJob(Operands(handles)), resident_(std::move(resident)), handles_(handles) {
    Needs(*resident_);
  }

 private:
  absl::Status Compute(Worker& worker, std::span<Job* const> /*batch*/) override {
    return resident_->Fetch(worker);
  }
  absl::StatusOr<v1::Reply> MakeReply() override { return ReplyWithHandle(handles_, resident_); }

  const std::shared_ptr<ResidentTaskList> resident_;
  HandleTable& handles_;
};

// A collocate or an integrate.
template <class Call>
class CallJob final : public RequestJob {
 public:
  // `grid_array` is null unless the call's grids are on the device.
  CallJob(Operands operands, std::shared_ptr<ResidentTaskList> resident, Call call,
          const Operand* grid_array)
      : RequestJob(std::move(operands)),
        resident_(std::move(resident)),
        call_(std::move(call)),
        grid_array_(grid_array) {
    Needs(*resident_);
  }

  bool CanBatchWith(const Job& other) const override {
    const auto* job = dynamic_cast<const CallJob*>(&other);
    return job != nullptr && job->list().problem().orthorhombic == list().problem().orthorhombic;
  }

 private:
  double batch_fraction() const override {
    const auto doubles = static_cast<double>(list().matrix_length() + list().grid_points());
    return std::max(
        {1.0 / grid::Engine::kMaxBatch, list().num_tasks() / kBatchTasks, doubles / kBatchDoubles});
  }

  absl::Status Compute(Worker& worker, std::span<Job* const> batch) override {
    std::vector<grid::Work<Call>> works;
    for (Job* job : batch) {
      auto& self = static_cast<CallJob&>(*job);
      if (self.grid_array_ != nullptr) self.own_status_ = self.PlaceGrids();
      if (self.list().num_tasks() == 0 || !self.own_status_.ok()) continue;
      RETURN_IF_ERROR(self.resident_->Fetch(worker));
      works.push_back({self.list(), self.resident_->plan(), self.call_});
    }
    if (!works.empty()) {
      auto& engine = worker.engine<grid::Engine>();
      RETURN_IF_ERROR(engine.Run(works));
      kernel_seconds_ = engine.kernel_seconds();
    }
    for (const Job* job : batch) {
      const auto& self = static_cast<const CallJob&>(*job);
      if (self.own_status_.ok()) grid::ZeroUnreached(self.list(), self.call_);
    }
    return absl::OkStatus();
  }

  absl::Status PlaceGrids() {
    const DeviceSpan array = grid_array_->on_device();
    if (array.length < list().grid_points()) {
      return Invalid("grid_array holds %d doubles, but the task list needs %d", array.length,
                     list().grid_points());
    }
    for (size_t level = 0; level < call_.grids.size(); ++level)
      call_.grids[level] = {array.data + list().lattices()[level].first_point,
                            call_.grids[level].size()};
    return absl::OkStatus();
  }

  const grid::TaskList& list() const { return resident_->list(); }

  const std::shared_ptr<ResidentTaskList> resident_;
  Call call_;
  const Operand* const grid_array_;
};

// Adds the request's grids to `call`, checks it, and makes its job.
template <class Request, class Call>
ReplyOrJob StartCall(const Request& request, Call call, Access to_grids, Operands operands,
                     const HandleTable& handles) {
  ASSIGN_OR_RETURN(auto resident, handles.Find<ResidentTaskList>("task_list", request.task_list()));
  for (const v1::Region& grid : request.grids())
    call.grids.emplace_back(operands.OnHost("grids", grid, to_grids));
  const Operand* grid_array = nullptr;
  if (request.grid_array() != 0) {
    if (!call.grids.empty() || resident->list().num_tasks() == 0)
      return Invalid("grid_array takes the place of grids, and needs a list that has tasks");
    grid_array = &operands.OnDevice("grid_array", request.grid_array(), to_grids);
    call.grids_on_device = true;
    for (const grid::Lattice& level : resident->list().lattices())
      call.grids.emplace_back(static_cast<double*>(nullptr), level.points());
  }
  RETURN_IF_ERROR(operands.status());
  RETURN_IF_ERROR(grid::Check(resident->list(), call));
  if (resident->list().num_tasks() == 0 && operands.on_device().empty()) {  // No need to queue.
    grid::ZeroUnreached(resident->list(), call);
    return v1::Reply();
  }
  return std::make_unique<CallJob<Call>>(std::move(operands), std::move(resident), std::move(call),
                                         grid_array);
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

absl::StatusOr<grid::Problem> Decode(const v1::CreateTaskList& request,
                                     const HandleTable& handles) {
  constexpr size_t kMaxBasisValues = size_t{1} << 24;
  if (request.kinds_size() > grid::kMaxKinds) {
    return Invalid("kinds has %d elements, and the limit is %d", request.kinds_size(),
                   grid::kMaxKinds);
  }
  grid::Problem problem = {.orthorhombic = request.orthorhombic()};
  for (const v1::Level& level : request.levels()) {
    ASSIGN_OR_RETURN(problem.levels.emplace_back(), Decode(level));
  }
  Operands operands(handles);
  for (const v1::Basis& basis : request.kinds()) {
    problem.kinds.push_back({basis.nsgf(), basis.maxco(), basis.maxpgf(),
                             operands.Copy<grid::Set>("sets", basis.sets(), grid::kMaxSets),
                             operands.Copy<double>("sphi", basis.sphi(), kMaxBasisValues),
                             operands.Copy<double>("zet", basis.zet(), kMaxBasisValues)});
  }
  problem.atom_positions =
      operands.Copy<grid::Vec3>("atom_positions", request.atom_positions(), grid::kMaxAtoms);
  problem.atom_kinds = operands.Copy<int32_t>("atom_kinds", request.atom_kinds(), grid::kMaxAtoms);
  problem.block_offsets =
      operands.Copy<int64_t>("block_offsets", request.block_offsets(), grid::kMaxBlocks);
  problem.tasks =
      operands.Copy<grid::Task, BulkVector<grid::Task>>("tasks", request.tasks(), grid::kMaxTasks);
  RETURN_IF_ERROR(operands.status());
  return problem;
}

ReplyOrJob CreateTaskList(const v1::CreateTaskList& request, const RequestContext& context) {
  ASSIGN_OR_RETURN(grid::Problem problem, Decode(request, context.handles));
  ASSIGN_OR_RETURN(const auto list, grid::TaskList::Create(std::move(problem)));
  auto resident = context.service.residency().Make<ResidentTaskList>(list);
  if (list->num_tasks() == 0) return ReplyWithHandle(context.handles, resident);
  return std::make_unique<PrepareJob>(std::move(resident), context.handles);
}

ReplyOrJob Collocate(const v1::Collocate& request, const RequestContext& context) {
  Operands operands(context.handles, context.group);
  grid::CollocateCall call = {.func = request.func(),
                              .pab = operands.OnHost("pab", request.pab(), Access::kRead)};
  return StartCall(request, std::move(call), Access::kOverwrite, std::move(operands),
                   context.handles);
}

ReplyOrJob Integrate(const v1::Integrate& request, const RequestContext& context) {
  Operands operands(context.handles, context.group);
  grid::IntegrateCall call = {.compute_tau = request.compute_tau(),
                              .hab = operands.OnHost("hab", request.hab(), Access::kOverwrite)};
  if (request.has_forces())
    call.forces = operands.OnHost("forces", request.forces(), Access::kOverwrite);
  if (request.has_virial())
    call.virial = operands.OnHost("virial", request.virial(), Access::kOverwrite);
  if (call.gradient_degree() > 0) call.pab = operands.OnHost("pab", request.pab(), Access::kRead);
  return StartCall(request, std::move(call), Access::kRead, std::move(operands), context.handles);
}

const Handlers kHandlers(grid::Engine::kKind, CreateTaskList, Collocate, Integrate);

}  // namespace
}  // namespace rankmux::server
