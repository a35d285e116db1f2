// Where the processes of one user and job meet on a node:
//
//   JOB/ledger                  what the ranks of `rankmux run` have done; see ledger.h
//   JOB/DEVICE/locks            who serves the device, who needs it, and who would restart it
//   JOB/DEVICE/shm.sock, grpc.sock
//
// They agree through file locks, which the kernel drops when a process dies. Uses nothing but the
// C++ and C libraries, and throws std::runtime_error.

#ifndef RANKMUX_PROTO_JOB_DIRECTORY_H_
#define RANKMUX_PROTO_JOB_DIRECTORY_H_

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "proto/file_descriptor.h"

namespace rankmux::wire {

inline constexpr std::string_view kShmSocket = "shm.sock";
inline constexpr std::string_view kGrpcSocket = "grpc.sock";

inline constexpr std::array<const char*, 3> kJobVariables = {"SLURM_JOB_ID", "PBS_JOBID",
                                                             "LSB_JOBID"};

// Empty if the variable is not set, or is set to nothing.
std::optional<std::string> Variable(const char* name);

// RANKMUX_DIR, or else a folder in TMPDIR that is named after the user and the batch job.
std::string JobDirectory();

// A file that exists while some process has joined it, in folders that only its user can enter. Its
// bytes are locks. The last to leave removes it, and the folders that are then empty. A
// RANKMUX_DIR is removed only by the process that made it.
class MeetingPoint {
 public:
  enum class Mode : uint8_t { kFree, kShared, kExclusive };

  // `folder` is empty for the job's own.
  MeetingPoint(const std::string& folder, const std::string& name);
  ~MeetingPoint();

  // Calls `if_last` before the file is removed. Does nothing the second time.
  void Leave(const std::function<void()>& if_last = [] {});

  // Byte 0 is taken.
  void Lock(int byte, Mode mode) const;
  bool TryLock(int byte, Mode mode) const;

  // For a process that has opened the file without joining.
  static void AwaitUnlocked(const FileDescriptor& file, int byte);

  const std::string& directory() const { return directory_; }
  const std::string& path() const { return path_; }
  int fd() const { return file_.get(); }

 private:
  std::string job_ = JobDirectory();
  std::string directory_, path_;
  bool removes_job_;
  FileDescriptor file_;
};

// The folder of one device.
class DeviceDirectory {
 public:
  explicit DeviceDirectory(const std::string& device_id);
  ~DeviceDirectory();

  const std::string& path() const { return locks_.directory(); }

  // For daemons. The winner of the election may replace the sockets, and removes them at its end.
  bool Elect();

  // Whether no one holds a lease. If so, none is granted until ResumeLeases or the end.
  bool SuspendLeases() const;
  void ResumeLeases() const;

  // For launchers: keeps a daemon that was started with --until-unused from ending.
  void Lease() const;

  // Calls `start` while no other launcher of this device does.
  void OneAtATime(const std::function<void()>& start) const;

  // For whoever would start the daemon again: while the result is open, ranks wait for that.
  static FileDescriptor PromiseRestart(const std::string& path);
  static bool IsRestartPromised(const std::string& path);

  // For ranks: holds this seat while the result is open. It is not valid if another rank has the
  // seat, and empty if no one uses the folder.
  static std::optional<FileDescriptor> TakeSeat(const std::string& path, int seat);

 private:
  void RemoveSockets() const;

  MeetingPoint locks_;
  bool elected_ = false;
};

}  // namespace rankmux::wire

#endif  // RANKMUX_PROTO_JOB_DIRECTORY_H_
