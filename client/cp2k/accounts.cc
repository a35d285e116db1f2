#include "client/cp2k/accounts.h"

#include "base/environment.h"

namespace rankmux::cp2k {

std::string ModeOf(Kind kind) { return GetEnv(node::ModeVariable(kind).c_str()).value_or("auto"); }

void CountServed(Kind kind, uint64_t calls, double seconds) {
  auto& counters = node::KindCounters::OfThisProcess()[kind];
  counters.served += calls;
  counters.seconds += seconds;
}

void CountDeclined(Kind kind, Reason reason) {
  ++node::KindCounters::OfThisProcess()[kind].declined[static_cast<size_t>(reason)];

  // The summary's first line counts every declined grid call, and DBM's unless declined by choice.
  if (kind == Kind::kGrid || (kind == Kind::kDbm && !IsByChoice(reason)))
    ++RunCounters::OfThisProcess().left_to_cpu;
}

void CountDeclinedOrStop(Kind kind, Reason reason) {
  CountDeclined(kind, reason);
  if (IsByChoice(reason) || !IsStrict(kind)) return;
  WarnOnce(RunCounters::Warning::kRefused,
           std::string("a call of the kind ") + node::kKindNames[static_cast<size_t>(kind)] +
               " is declined (" + node::kReasonNames[static_cast<size_t>(reason)] + ")",
           "", kind);
}

bool IsByChoice(Reason reason) {
  return reason == Reason::kTooSmall || reason == Reason::kSwitchedOff ||
         reason == Reason::kCpuBackend || reason == Reason::kNoSolution ||
         reason == Reason::kSeveralNodes;
}

bool Count(Kind kind, const Attempt& attempt) {
  attempt ? CountServed(kind, 1, attempt.seconds) : CountDeclined(kind, *attempt.failure);
  return !attempt.failure;
}

}  // namespace rankmux::cp2k
