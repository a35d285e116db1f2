#include "server/session/request_job.h"

#include "absl/cleanup/cleanup.h"
#include "base/status.h"

namespace rankmux::server {

RequestJob::RequestJob(Operands operands) : operands_(std::move(operands)) {
  for (const Operand& operand : operands_.on_device()) {
    ResidentArray* array = operand.array();
    if (array == nullptr) continue;
    operand.is_written() ? Writes(array->order()) : Reads(array->order());
    Needs(*array);
  }
}

// Only a job that runs alone has copies, so no other job's need to be written back or freed.
absl::Status RequestJob::Run(Worker& worker, std::span<Job* const> batch) {
  const absl::Cleanup free_copies = [this] { operands_.FreeDeviceCopies(); };
  for (Job* job : batch) RETURN_IF_ERROR(static_cast<RequestJob*>(job)->operands_.Stage(worker));
  RETURN_IF_ERROR(Compute(worker, batch));
  return own_status_.ok() ? operands_.WriteBack(worker) : absl::OkStatus();
}

void RequestJob::Finish(const absl::Status& status, const Times& times) {
  on_finish_(status.ok() ? MakeReply() : status, times);
}

}  // namespace rankmux::server
