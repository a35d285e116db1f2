#include "server/session/statistics.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "utf8_validity.h"

namespace rankmux::server {
namespace {

namespace protobuf = google::protobuf;

constexpr size_t kMaxLabelBytes = 100;

// By reflection, so that a new kind of request is counted without a line here.
uint64_t BytesInRegions(const protobuf::Message& message) {
  if (const auto* region = protobuf::DynamicCastMessage<v1::Region>(&message))
    return region->bytes();
  const protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  uint64_t bytes = 0;
  for (const protobuf::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) bytes += BytesInRegions(reflection.GetMessage(message, field));
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      bytes += BytesInRegions(reflection.GetRepeatedMessage(message, field, i));
    }
  }
  return bytes;
}

std::string_view KindOf(const v1::Request& request) {
  const auto* field = v1::Request::descriptor()->FindFieldByNumber(request.kind_case());
  return field != nullptr ? field->name() : "unknown";
}

std::string Printable(std::string_view bytes) {
  std::string text(bytes.substr(0, kMaxLabelBytes));
  std::ranges::replace_if(text, absl::ascii_iscntrl, '?');
  while (!utf8_range::IsStructurallyValid(text))
    text[utf8_range::SpanStructurallyValid(text)] = '?';
  return text;
}

}  // namespace

RequestInfo::RequestInfo(const v1::Request& request)
    : id(request.id()),
      kind(KindOf(request)),
      bytes(BytesInRegions(request)),
      arrival(std::chrono::steady_clock::now()) {}

uint64_t Statistics::Open(std::function<MemoryUse()> memory_use) {
  const MutexLock lock(mutex_);
  accounts_[++last_session_].memory_use = std::move(memory_use);
  return last_session_;
}

void Statistics::Close(uint64_t session) {
  const MutexLock lock(mutex_);
  accounts_.erase(session);
}

void Statistics::Label(uint64_t session, std::string_view label) {
  std::string text = Printable(label);
  if (trace_ != nullptr) trace_->Name(session, text);
  const MutexLock lock(mutex_);
  accounts_.at(session).label = std::move(text);
}

void Statistics::Count(uint64_t session, const RequestInfo& request, const absl::Status& status,
                       const Times& times) {
  if (trace_ != nullptr)
    trace_->AddRequest(session, request.kind, status.raw_code(), request.arrival);
  const MutexLock lock(mutex_);
  for (Usages* usages : {&accounts_.at(session).usages, &totals_}) {
    v1::Usage& usage = (*usages)[request.kind];
    if (usage.calls() == 0) usage.set_kind(request.kind);
    usage.set_calls(usage.calls() + 1);
    status.ok() ? usage.set_bytes(usage.bytes() + request.bytes)
                : usage.set_failures(usage.failures() + 1);
    usage.set_launches(usage.launches() + times.launches);
    AddTo(*usage.mutable_timing(), times);
  }
}

void Statistics::Report(v1::StatusReply& reply) const {
  const MutexLock lock(mutex_);
  for (const auto& [kind, usage] : totals_) *reply.add_usage() = usage;
  for (const auto& [session, account] : accounts_) {
    const MemoryUse memory_use = account.memory_use();
    v1::Rank& rank = *reply.add_ranks();
    rank.set_session(session);
    rank.set_label(account.label);
    rank.set_host_bytes(memory_use.host_bytes);
    rank.set_device_bytes(memory_use.device_bytes);
    for (const auto& [kind, usage] : account.usages) *rank.add_usage() = usage;
  }
}

void AddTo(v1::Timing& timing, const Times& times) {
  timing.set_queue_seconds(timing.queue_seconds() + times.queue);
  timing.set_transfer_seconds(timing.transfer_seconds() + times.transfer);
  timing.set_kernel_seconds(timing.kernel_seconds() + times.kernels);
}

}  // namespace rankmux::server
