// Lets a file add itself to a table that another file reads, so that neither names the other.

#ifndef RANKMUX_BASE_REGISTRY_H_
#define RANKMUX_BASE_REGISTRY_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace rankmux {

// There is one table for each type of entry, in each program or plug-in. A constant of this type
// at namespace scope adds an entry before main starts, or as its plug-in loads:
//
//   const Registration<SelfTests> kRegistration("grid", {GridCases});
//
// Its Bazel target needs `alwayslink`, since no code refers to it.
template <class Entry>
class Registration {
 public:
  using Table = std::map<std::string, Entry, std::less<>>;

  Registration(std::string_view name, Entry entry) { Entries().emplace(name, std::move(entry)); }

  // Sorted by name. The table no longer changes once main runs, so any thread may read it.
  static const Table& All() { return Entries(); }

  // Null if there is no such entry.
  static const Entry* Find(std::string_view name) {
    const auto found = All().find(name);
    return found != All().end() ? &found->second : nullptr;
  }

 private:
  static Table& Entries() {
    static Table& entries = *new Table();
    return entries;
  }
};

}  // namespace rankmux

#endif  // RANKMUX_BASE_REGISTRY_H_
