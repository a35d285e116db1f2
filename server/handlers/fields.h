// What the handlers of the kinds pw and xc share.

#ifndef RANKMUX_SERVER_HANDLERS_FIELDS_H_
#define RANKMUX_SERVER_HANDLERS_FIELDS_H_

#include <memory>
#include <utility>
#include <vector>

#include "kernels/pw/field.h"
#include "kernels/pw/waves.h"
#include "server/session/handler.h"

namespace rankmux::server {

// A table of waves with its copy on the device, which eviction drops.
class ResidentWaves final : public Resident {
 public:
  explicit ResidentWaves(pw::Waves waves);

  const pw::Waves& waves() const { return waves_; }

  // REQUIRES: Fetch has succeeded.
  const int32_t* entries() const { return entries_; }

 private:
  absl::Status Load(Worker& worker) override;
  absl::Status Evict(Worker& worker) override;

  const pw::Waves waves_;
  std::unique_ptr<DeviceArray> copy_;
  const int32_t* entries_ = nullptr;
};

absl::StatusOr<pw::Int3> DecodeInt3(const char* name,
                                    const google::protobuf::RepeatedField<int32_t>& values);

// An empty list stands for a matrix of zeros.
absl::StatusOr<pw::Mat3> DecodeReciprocal(const google::protobuf::RepeatedField<double>& values);

// Decodes the fields of one request. Their parts on the device get an address only when the job
// runs, so the fields must stay where they are until then. Moving a vector that holds them is fine.
class FieldReader {
 public:
  explicit FieldReader(const RequestContext& context)
      : handles_(context.handles), operands_(context.handles, context.group) {}

  // `name` is a constant. The result has yet to pass pw::Check.
  absl::Status Read(const char* name, const v1::Field& message, Access access, pw::Field& field);

 private:
  friend class FieldJob;

  const HandleTable& handles_;
  Operands operands_;
  std::vector<std::pair<pw::Box*, const Operand*>> slices_;
  std::vector<std::pair<pw::Field*, std::shared_ptr<ResidentWaves>>> tables_;
};

// The base of a job that works on the fields of a reader.
class FieldJob : public RequestJob {
 protected:
  explicit FieldJob(FieldReader reader);

  // For Compute. Brings the tables to the device, and completes the fields.
  absl::Status Place(Worker& worker);

 private:
  const decltype(FieldReader::slices_) slices_;
  const decltype(FieldReader::tables_) tables_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_HANDLERS_FIELDS_H_
