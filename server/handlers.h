// Turns requests into jobs, on the session's thread. Grid requests are validated here, so that a
// large one does not hold up a worker. What depends on an array is validated when its turn comes.

#ifndef RANKMUX_SERVER_HANDLERS_H_
#define RANKMUX_SERVER_HANDLERS_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "proto/rankmux.pb.h"
#include "server/resources.h"
#include "server/scheduler.h"

namespace rankmux::server {

// Answers a request, with the handle of what it made or else zero.
using Done = std::function<void(const absl::StatusOr<uint64_t>&, const Times&)>;

// On success `done` is called once: by the job, or at once if the job is null because there is
// nothing to compute. `resources` must live until then.
using JobOrError = absl::StatusOr<std::unique_ptr<Job>>;

JobOrError Accept(const v1::CreateTaskList& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::Collocate& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::Integrate& request, Resources& resources, const Done& done);

JobOrError Accept(const v1::CreateArray& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::GrowArray& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::WriteArray& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::ReadArray& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::Multiply& request, Resources& resources, const Done& done);

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_HANDLERS_H_
