#include "server/session/operands.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/host_memory.h"

namespace rankmux::server {

bool Operand::Overlaps(const Operand& other) const {
  return array_ != nullptr && array_ == other.array_ && offset_ < other.offset_ + other.length_ &&
         other.offset_ < offset_ + length_;
}

absl::Status Operand::Stage(Worker& worker) {
  const bool is_read = access_ != Access::kOverwrite;
  if (array_ == nullptr) {
    if (on_host_.empty()) return absl::OkStatus();
    device_copy_ = worker.arrays->NewArray();
    RETURN_IF_ERROR(worker.arrays->Grow(*device_copy_, std::ssize(on_host_)));
    on_device_ = device_copy_->span();
    return is_read ? worker.arrays->Write(on_device_, on_host_) : absl::OkStatus();
  }
  const absl::StatusOr<DeviceSpan> slice =
      array_->Slice(worker, offset_, length_ == kWholeArray ? array_->length() : length_);
  if (absl::IsInvalidArgument(slice.status())) {
    return Invalid("%s: %s", field_, slice.status().message());
  }
  ASSIGN_OR_RETURN(on_device_, slice);
  if (!is_read || on_host_.empty()) return absl::OkStatus();
  return worker.arrays->Read(on_device_, on_host_);
}

absl::Status Operand::WriteBack(Worker& worker) const {
  if (!is_written() || on_host_.empty()) return absl::OkStatus();
  return array_ != nullptr ? worker.arrays->Write(on_device_, on_host_)
                           : worker.arrays->Read(on_device_, on_host_);
}

Operands::Operands(const HandleTable& handles, uint64_t group) : handles_(handles) {
  if (group == 0) return;
  auto found = handles_.Find<Group>("group", group);
  status_ = absl::IsDataLoss(found.status()) ? Group::Ended() : found.status();
  group_ = std::move(found).value_or(nullptr);
}

std::span<double> Operands::OnHost(std::string_view field, const v1::Region& region,
                                   Access access) {
  if (region.array() == 0 || region.bytes() == 0) return InSegment<double>(field, region);
  Operand& operand = Add(field, access);
  status_.Update(FindSlice(region, operand));
  if (status_.ok())
    status_ =
        CheckHostRoom(absl::StrCat(field, ": a copy of it"), static_cast<double>(region.bytes()));
  if (!status_.ok()) return {};
  operand.host_copy_.resize(operand.length_);
  return operand.on_host_ = operand.host_copy_;
}

const Operand& Operands::OnDevice(std::string_view field, const v1::Region& region, Access access) {
  Operand& operand = Add(field, access);
  if (region.array() == 0 || region.bytes() == 0) {
    operand.on_host_ = InSegment<double>(field, region);
  } else {
    status_.Update(FindSlice(region, operand));
  }
  return operand;
}

const Operand& Operands::OnDevice(std::string_view field, uint64_t array, Access access) {
  Operand& operand = Add(field, access);
  auto found = handles_.Find<ResidentArray>(field, array);
  status_.Update(found.status());
  if (found.ok()) operand.array_ = *std::move(found);
  return operand;
}

bool Operands::needs_staging() const {
  return std::ranges::any_of(on_device_, [](const Operand& operand) {
    return operand.array_ == nullptr || operand.length_ != Operand::kWholeArray;
  });
}

absl::Status Operands::Stage(Worker& worker) {
  for (Operand& operand : on_device_) RETURN_IF_ERROR(operand.Stage(worker));
  return absl::OkStatus();
}

absl::Status Operands::WriteBack(Worker& worker) const {
  for (const Operand& operand : on_device_) RETURN_IF_ERROR(operand.WriteBack(worker));
  return absl::OkStatus();
}

void Operands::FreeDeviceCopies() {
  for (Operand& operand : on_device_) operand.device_copy_ = nullptr;
}

template <class T>
absl::StatusOr<std::shared_ptr<T>> Operands::Find(std::string_view field, uint32_t member,
                                                  uint64_t handle) const {
  if (member == 0) return handles_.Find<T>(field, handle);
  if (group_ == nullptr) return Invalid("%s names a member, and the request has no group", field);
  ASSIGN_OR_RETURN(auto any, group_->Find(field, member, handle));
  if (auto object = std::dynamic_pointer_cast<T>(std::move(any))) return object;
  return HandleTable::Stale(field, handle);
}

const Segment* Operands::FindSegment(std::string_view field, const v1::Region& region) {
  if (!status_.ok() || region.bytes() == 0) return nullptr;
  if (region.array() != 0) {
    status_ = Invalid("%s names an array, and must lie in a segment", field);
    return nullptr;
  }
  auto found = Find<Segment>(field, region.member(), region.segment());
  status_ = found.status();
  return found.ok() ? segments_.emplace_back(*std::move(found)).get() : nullptr;
}

Operand& Operands::Add(std::string_view field, Access access) {
  Operand& operand = on_device_.emplace_back();
  operand.field_ = field;
  operand.access_ = access;
  return operand;
}

absl::Status Operands::FindSlice(const v1::Region& region, Operand& operand) const {
  constexpr uint64_t kMaxBytes = DeviceArray::kMaxLength * sizeof(double);
  const uint64_t offset = region.offset(), bytes = region.bytes();
  if (region.segment() != 0) return Invalid("%s names both a segment and an array", operand.field_);
  if (offset % sizeof(double) != 0 || bytes % sizeof(double) != 0 || bytes > kMaxBytes) {
    return Invalid("%s: %d bytes at offset %d are not whole doubles, or exceed the limit of %d",
                   operand.field_, bytes, offset, kMaxBytes);
  }
  operand.offset_ = offset / sizeof(double);
  operand.length_ = bytes / sizeof(double);
  ASSIGN_OR_RETURN(operand.array_,
                   Find<ResidentArray>(operand.field_, region.member(), region.array()));
  return absl::OkStatus();
}

}  // namespace rankmux::server
