#include "server/handlers/fields.h"

namespace rankmux::server {

ResidentWaves::ResidentWaves(pw::Waves waves) : waves_(std::move(waves)) {
  host_bytes = waves_.entries().size_bytes();
}

absl::Status ResidentWaves::Load(Worker& worker) {
  std::unique_ptr<DeviceArray> copy = worker.arrays->NewArray();
  ASSIGN_OR_RETURN(entries_, waves_.CopyToDevice(*worker.arrays, *copy));
  copy_ = std::move(copy);
  device_bytes = copy_->device_bytes();
  return absl::OkStatus();
}

absl::Status ResidentWaves::Evict(Worker& /*worker*/) {
  copy_ = nullptr;
  return absl::OkStatus();
}

absl::StatusOr<pw::Int3> DecodeInt3(const char* name,
                                    const google::protobuf::RepeatedField<int32_t>& values) {
  if (values.size() != 3) return Invalid("%s has %d values, and needs 3", name, values.size());
  return pw::Int3{values[0], values[1], values[2]};
}

absl::StatusOr<pw::Mat3> DecodeReciprocal(const google::protobuf::RepeatedField<double>& values) {
  if (!values.empty() && values.size() != 9)
    return Invalid("reciprocal has %d values, and needs 9", values.size());
  pw::Mat3 matrix = {};
  for (int i = 0; i < values.size(); ++i) matrix[i / 3][i % 3] = values[i];
  return matrix;
}

absl::Status FieldReader::Read(const char* name, const v1::Field& message, Access access,
                               pw::Field& field) {
  ASSIGN_OR_RETURN(field.size, DecodeInt3("npts", message.npts()));
  field.boxes.reserve(message.boxes_size());
  for (const v1::Box& given : message.boxes()) {
    pw::Box& box = field.boxes.emplace_back();
    ASSIGN_OR_RETURN(box.first, DecodeInt3("a box's first", given.first()));
    ASSIGN_OR_RETURN(box.extent, DecodeInt3("a box's extent", given.extent()));
    box.on_device = given.values().array() != 0;
    if (box.on_device) {
      slices_.emplace_back(&box, &operands_.OnDevice(name, given.values(), access));
      box.values = {static_cast<double*>(nullptr), given.values().bytes() / sizeof(double)};
    } else {
      box.values = operands_.InSegment<double>(name, given.values());
    }
  }
  for (const v1::Region& list : message.coefficients())
    field.coefficients.push_back(operands_.InSegment<double>(name, list));
  if (message.waves() != 0) {
    ASSIGN_OR_RETURN(auto table, handles_.Find<ResidentWaves>("waves", message.waves()));
    field.waves = &table->waves();
    tables_.emplace_back(&field, std::move(table));
  }
  return operands_.status();
}

FieldJob::FieldJob(FieldReader reader)
    : RequestJob(std::move(reader.operands_)),
      slices_(std::move(reader.slices_)),
      tables_(std::move(reader.tables_)) {
  for (const auto& [field, table] : tables_) Needs(*table);
}

absl::Status FieldJob::Place(Worker& worker) {
  for (const auto& [box, slice] : slices_)
    box->values = {slice->on_device().data, box->values.size()};
  for (const auto& [field, table] : tables_) {
    RETURN_IF_ERROR(table->Fetch(worker));
    field->entries = table->entries();
  }
  return absl::OkStatus();
}

}  // namespace rankmux::server
