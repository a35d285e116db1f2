// Turns requests into jobs, on the session's thread. Grid requests are validated here, so that a
// large one does not hold up a worker. What depends on an array is validated when its turn comes.

#ifndef RANKMUX_SERVER_HANDLERS_H_
#define RANKMUX_SERVER_HANDLERS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "proto/rankmux.pb.h"
#include "server/progress.h"
#include "server/resources.h"
#include "server/scheduler.h"

namespace rankmux::server {

// Answers a request. The session fills in the id, the status and the timing.
using Done = std::function<void(const absl::StatusOr<v1::Reply>&, const Times&)>;

inline absl::StatusOr<v1::Reply> WithHandle(const absl::StatusOr<uint64_t>& handle) {
  RETURN_IF_ERROR(handle.status());
  v1::Reply reply;
  reply.set_handle(*handle);
  return reply;
}

// A job that answers its request.
class RequestJob : public Job {
 public:
  explicit RequestJob(Done done) : done_(std::move(done)) {}

  void Finish(const absl::Status& status, const Times& times) final {
    done_(status.ok() ? Conclude() : status, times);
  }

 private:
  // After a Run that has succeeded.
  virtual absl::StatusOr<v1::Reply> Conclude() { return v1::Reply(); }

  const Done done_;
};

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

JobOrError Accept(const v1::CreateTensors& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::WriteTensor& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::SealTensors& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::GrantTensors& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::OpenTensors& request, Resources& resources, const Done& done);
JobOrError Accept(const v1::Triples& request, Resources& resources, const Done& done,
                  std::shared_ptr<Progress> progress);

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_HANDLERS_H_
