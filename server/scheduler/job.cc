#include "server/scheduler/job.h"

#include <algorithm>

#include "server/scheduler/scheduler.h"

namespace rankmux::server {

void Job::Uses(AccessOrder& order, bool writes) {
  const auto known = std::ranges::find(uses_, &order, &Use::order);
  if (known == uses_.end()) {
    uses_.push_back({&order, writes});
  } else {
    known->writes |= writes;
  }
}

void Job::Needs(Resident& resident) {
  if (std::ranges::count(needs_, &resident) == 0) needs_.push_back(&resident);
}

bool Job::ShouldYield() const {
  timer_->Restart();
  return scheduler_->IsWantedAfter(std::chrono::steady_clock::now() - started_);
}

}  // namespace rankmux::server
