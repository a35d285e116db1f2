// Where the processes of one user and job meet on a node:
//
//   JOB/ledger                  what the ranks of `rankmux run` have done; see run_counters.h
//   JOB/DEVICE/locks            who serves the device, and who needs it; see device_directory.h
//   JOB/DEVICE/shm.sock, grpc.sock
//
// Processes of different releases may share these files, so their layout never changes. Ranks link
// this folder's code: it uses only the C++ and C libraries, and throws std::runtime_error.

#ifndef RANKMUX_NODE_JOB_DIRECTORY_H_
#define RANKMUX_NODE_JOB_DIRECTORY_H_

#include <array>
#include <string>

namespace rankmux::node {

inline constexpr std::array<const char*, 3> kJobVariables = {"SLURM_JOB_ID", "PBS_JOBID",
                                                             "LSB_JOBID"};

// RANKMUX_DIR, or else a folder in TMPDIR that is named after the user and the batch job.
std::string JobDirectory();

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_JOB_DIRECTORY_H_
