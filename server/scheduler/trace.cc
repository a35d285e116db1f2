#include "server/scheduler/trace.h"

#include <cerrno>

#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"
#include "spdlog/spdlog.h"

namespace rankmux::server {
namespace {

std::string Naming(uint64_t process, std::string_view name) {
  return nlohmann::json{
      {"ph", "M"}, {"name", "process_name"}, {"pid", process}, {"args", {{"name", name}}}}
      .dump();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Trace>> Trace::Create(const std::string& path) {
  FILE* file = std::fopen(path.c_str(), "we");
  if (file == nullptr) return absl::ErrnoToStatus(errno, "cannot write the trace " + path);
  return std::make_unique<Trace>(file);
}

Trace::Trace(FILE* file) : file_(file) { absl::FPrintF(file_, "[%s", Naming(0, "rankmuxd")); }

Trace::~Trace() {
  const bool failed = std::fputs("\n]\n", file_) < 0 || std::ferror(file_) != 0;
  if (std::fclose(file_) != 0 || failed) spdlog::warn("the trace could not be written whole");
}

double Trace::Microseconds(Time time) const {
  return std::chrono::duration<double, std::micro>(time - start_).count();
}

void Trace::Name(uint64_t session, std::string_view label) {
  const MutexLock lock(mutex_);
  absl::FPrintF(file_, ",\n%s", Naming(session, label));
}

void Trace::AddLaunch(int worker, std::string_view kind, size_t requests, Time begin) {
  const double from = Microseconds(begin), to = Microseconds(std::chrono::steady_clock::now());
  const MutexLock lock(mutex_);
  absl::FPrintF(
      file_,
      ",\n"
      R"({"ph":"X","name":"%s","pid":0,"tid":%d,"ts":%.3f,"dur":%.3f,"args":{"requests":%d}})",
      kind, worker + 1, from, to - from, requests);
}

void Trace::AddRequest(uint64_t session, std::string_view kind, int code, Time begin) {
  const Time end = std::chrono::steady_clock::now();
  const MutexLock lock(mutex_);
  ++requests_;
  for (const auto& [phase, time] : {std::pair{'b', begin}, {'e', end}}) {
    absl::FPrintF(file_,
                  ",\n"
                  R"({"ph":"%c","cat":"request","name":"%s","pid":%d,"id2":{"local":"%#x"},)"
                  R"("ts":%.3f,"args":{"code":%d}})",
                  phase, kind, session, requests_, Microseconds(time), code);
  }
}

}  // namespace rankmux::server
