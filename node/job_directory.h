// Where the processes of one user and job meet on a node:
//
//   JOB/.rankmux-run-ID         what the ranks of one run have done; see run_counters.h
//   JOB/.rankmux-run-ID.kinds1  the same by kind of work; see kind_counters.h
//   JOB/.rankmux-ranks1-ID      which ranks of one job step have the shim; see rank_table.h
//   JOB/.rankmux-survey1-ID     the devices that the launchers of one job step see
//   JOB/.rankmux-private-ID/    the job directory of a daemon that serves only one command
//   JOB/DEVICE/locks            who serves the device, and who needs it; see device_directory.h
//   JOB/DEVICE/shm.sock, grpc.sock
//
// Processes of different releases may share these files, so their layout never changes. Ranks link
// this folder's code: it uses only the C++ and C libraries, and throws std::runtime_error.

#ifndef RANKMUX_NODE_JOB_DIRECTORY_H_
#define RANKMUX_NODE_JOB_DIRECTORY_H_

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace rankmux::node {

// The schedulers' variables that go into the name of the default directory.
inline constexpr std::array kJobVariables = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
                                             "LSB_JOBINDEX", "FLUX_JOB_ID"};

// All that rankmux puts in a job's directory begins with this, but for the devices' folders.
inline constexpr char kOwnPrefix[] = ".rankmux-";

std::string HostName();

// The job's directory for a folder that the user has chosen. That is the folder itself, or a
// private one inside it if others can enter it. The user's own links are followed.
std::string JobDirectoryIn(std::string folder);

// JobDirectoryIn(RANKMUX_DIR), or else the default: a folder in TMPDIR that is named after the
// user, the batch job and the host.
std::string JobDirectory();

// What release 1.0.0 has in place of the default directory. It lacks the host, LSF's array index
// and Flux's job. Empty if RANKMUX_DIR names another.
std::optional<std::string> PlainJobDirectory();

// Where else a client looks for daemons: in the plain directory, and in that of the batch job
// around its Flux job.
std::vector<std::string> OuterJobDirectories();

// Whether a directory in TMPDIR bears the name of another host.
bool IsOfOtherHost(const std::string& directory);

// Whether it is a folder of this user's, and closed to all others.
bool IsPrivateFolder(const std::string& path);

// Whether a job's directory bears a name such as rankmux gives, and is not RANKMUX_DIR itself.
bool HasOwnName(const std::string& directory);

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_JOB_DIRECTORY_H_
