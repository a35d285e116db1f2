// Sets of CPUs, and the kernel's tables of what lies near them.

#ifndef RANKMUX_BASE_CPU_LIST_H_
#define RANKMUX_BASE_CPU_LIST_H_

#include <sched.h>

#include <algorithm>
#include <bitset>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <string>

namespace rankmux {

using CpuSet = std::bitset<CPU_SETSIZE>;

// Empty if there is no such file.
inline std::string FirstLineOf(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

// Takes the kernel's form, such as "0-15,32-47".
inline CpuSet ParseCpuList(const std::string& list) {
  CpuSet cpus;
  for (char* next = const_cast<char*>(list.c_str()); std::isdigit(*next) != 0;) {
    size_t cpu = std::strtoul(next, &next, 10);
    const size_t last = *next == '-' ? std::strtoul(next + 1, &next, 10) : cpu;
    for (; cpu <= last && cpu < cpus.size(); ++cpu) cpus.set(cpu);
    if (*next == ',') ++next;
  }
  return cpus;
}

// The list of the CPUs nearest to a PCI device, such as "0000:3B:00.0". Empty if it is unknown.
inline std::string CpusNearDevice(std::string bus_id) {
  std::ranges::transform(bus_id, bus_id.begin(), [](char c) { return std::tolower(c); });
  return FirstLineOf("/sys/bus/pci/devices/" + bus_id + "/local_cpulist");
}

// The CPUs that this thread may run on.
inline CpuSet AllowedCpus() {
  cpu_set_t mask = {};
  sched_getaffinity(0, sizeof mask, &mask);
  CpuSet cpus;
  for (size_t cpu = 0; cpu < cpus.size(); ++cpu) cpus[cpu] = CPU_ISSET(cpu, &mask);
  return cpus;
}

// Keeps this thread, and those that it starts, on these CPUs, if it may run on any of them.
inline void PreferCpus(const CpuSet& cpus) {
  const CpuSet both = cpus & AllowedCpus();
  cpu_set_t mask = {};
  for (size_t cpu = 0; cpu < both.size(); ++cpu) {
    if (both[cpu]) CPU_SET(cpu, &mask);
  }
  if (both.any()) sched_setaffinity(0, sizeof mask, &mask);
}

}  // namespace rankmux

#endif  // RANKMUX_BASE_CPU_LIST_H_
