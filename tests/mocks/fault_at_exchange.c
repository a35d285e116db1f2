// Preloaded into the ranks of a test. It counts the shim's exchanges, from one, and makes the rank
// with the number FAULT_RANK suffer a FAULT just before exchange FAULT_AT:
//
//   kill_daemon     its daemon is killed
//   refuse_memory   it gets no more shared memory for the next four exchanges
//   kill_rank       it is killed itself

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static int exchanges, refuses_until;

static int NumberIn(const char* variable) {
  const char* text = getenv(variable);
  return text != NULL ? (int)strtol(text, NULL, 10) : -1;
}

// Only the connection to the daemon has this type.
static void KillDaemon(void) {
  for (int fd = 0; fd < 1024; ++fd) {
    int type = 0;
    struct ucred peer = {0};
    socklen_t type_size = sizeof type, peer_size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &type_size) == 0 && type == SOCK_SEQPACKET &&
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0 && peer.pid > 1 &&
        peer.pid != getpid()) {
      kill(peer.pid, SIGKILL);
    }
  }
}

static void Count(const void* caller) {
  Dl_info info;
  if (dladdr(caller, &info) == 0 || strstr(info.dli_fname, "librankmux_cp2k") == NULL) return;
  const int rank = NumberIn(getenv("PMI_RANK") != NULL ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK");
  const char* fault = getenv("FAULT");
  if (++exchanges != NumberIn("FAULT_AT") || rank != NumberIn("FAULT_RANK") || fault == NULL)
    return;
  fprintf(stderr, "fault: %s\n", fault);
  if (strcmp(fault, "kill_daemon") == 0) KillDaemon();
  if (strcmp(fault, "refuse_memory") == 0) refuses_until = exchanges + 4;
  if (strcmp(fault, "kill_rank") == 0) raise(SIGKILL);
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
void mpi_iallgather_(void* a, void* b, void* c, void* d, void* e, void* f, void* g, void* h,
                     void* i) {
  Count(__builtin_return_address(0));
  ((__typeof__(&mpi_iallgather_))dlsym(RTLD_NEXT, "mpi_iallgather_"))(a, b, c, d, e, f, g, h, i);
}

void mpi_ibcast_(void* a, void* b, void* c, void* d, void* e, void* f, void* g) {
  Count(__builtin_return_address(0));
  ((__typeof__(&mpi_ibcast_))dlsym(RTLD_NEXT, "mpi_ibcast_"))(a, b, c, d, e, f, g);
}

void mpi_ialltoallv_(void* a, void* b, void* c, void* d, void* e, void* f, void* g, void* h,
                     void* i, void* j, void* k) {
  Count(__builtin_return_address(0));
  ((__typeof__(&mpi_ialltoallv_))dlsym(RTLD_NEXT, "mpi_ialltoallv_"))(a, b, c, d, e, f, g, h, i, j,
                                                                      k);
}

int fallocate(int fd, int mode, off_t offset, off_t length) {
  if (exchanges >= refuses_until) return (int)syscall(SYS_fallocate, fd, mode, offset, length);
  errno = ENOMEM;
  return -1;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
