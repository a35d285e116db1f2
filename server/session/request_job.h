#ifndef RANKMUX_SERVER_SESSION_REQUEST_JOB_H_
#define RANKMUX_SERVER_SESSION_REQUEST_JOB_H_

#include <functional>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "proto/rankmux.pb.h"
#include "server/scheduler/job.h"
#include "server/session/operands.h"

namespace rankmux::server {

// The base of the jobs that handlers return. It stages the request's operands around Compute, and
// has the reply sent.
class RequestJob : public Job {
 public:
  using OnFinish = std::function<void(const absl::StatusOr<v1::Reply>&, const Times&)>;

  // REQUIRES: operands.status() is OK. A job that pauses must write only to operands that are not
  // copied, since each slice stages them anew.
  explicit RequestJob(Operands operands);

  // For the session, before it submits the job.
  void set_on_finish(OnFinish on_finish) { on_finish_ = std::move(on_finish); }

  // Whether the session must start no later request until this job has finished.
  virtual bool blocks_session() const { return false; }

  // A job that needs staging runs alone, so that its bad slice fails no other job.
  double size() const final { return operands_.needs_staging() ? 1 : batch_fraction(); }
  absl::Status Run(Worker& worker, std::span<Job* const> batch) final;
  void Finish(const absl::Status& status, const Times& times) final;

 private:
  // As Job::size and Job::Run.
  virtual double batch_fraction() const { return 1; }
  virtual absl::Status Compute(Worker& worker, std::span<Job* const> batch) = 0;

  // Makes the reply of a job that has succeeded. The session adds the id and the timing.
  virtual absl::StatusOr<v1::Reply> MakeReply() { return v1::Reply(); }

  Operands operands_;
  OnFinish on_finish_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_REQUEST_JOB_H_
