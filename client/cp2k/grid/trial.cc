#include "client/cp2k/grid/trial.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <vector>

#include "base/file_descriptor.h"
#include "client/cp2k/grid/list_arguments.h"
#include "client/cp2k/grid/seam.h"

namespace rankmux::cp2k {
namespace {

constexpr int kEdge = 32, kPoints = kEdge * kEdge * kEdge, kDensity = 100;
constexpr double kStep = 0.5, kExponent = 0.5, kTolerance = 1e-9;
constexpr Routine<void()> kInitialise(Symbol::grid_library_init);

// The square of an s function at the origin of a periodic grid.
double DensityAt(int point) {
  double squared_distance = 0;
  for (int axis = 0; axis < 3; ++axis, point /= kEdge)
    squared_distance += std::pow(kStep * std::min(point % kEdge, kEdge - point % kEdge), 2);
  return std::exp(-2 * kExponent * squared_distance);
}

bool ComputesThatDensity() {
  const int zero = 0, one = 1;
  const double unit = 1;
  const BasisSet basis = {1, 1, 1, 1, &zero, &zero, &one, &one, &one, &unit, &kExponent};
  const ListArguments::Ints first = {1}, edges(3, kEdge), zeros(3);
  const ListArguments::Doubles origin(3);
  const auto diagonal = [](double x) { return std::vector<double>{x, 0, 0, 0, x, 0, 0, 0, x}; };
  const ListArguments arguments = {true,
                                   1,
                                   {0},
                                   origin,
                                   first,
                                   {&basis},
                                   first,
                                   first,
                                   first,
                                   first,
                                   first,
                                   first,
                                   first,
                                   {0},
                                   first,
                                   {6.0},
                                   origin,
                                   edges,
                                   edges,
                                   zeros,
                                   zeros,
                                   diagonal(kStep),
                                   diagonal(1 / kStep)};
  std::vector<double> values(kPoints);
  double density = 1, integral = 0;
  Buffer pab = {sizeof density, &density}, hab = {sizeof integral, &integral};
  Buffer grid = {kPoints * sizeof(double), values.data()};
  Buffer* const level = &grid;

  kInitialise();
  void* list = arguments.CreateInCp2k();
  original::collocate(list, kDensity, 1, &pab, &level);
  original::integrate(list, false, 1, 1, &pab, &level, &hab, nullptr, nullptr);
  original::free_list(list);

  double error = 0;
  for (int point = 0; point < kPoints; ++point) {
    error += std::abs(values[point] - DensityAt(point));
    integral -= std::pow(DensityAt(point), 2);
  }
  return error + std::abs(integral) < kTolerance;
}

// The child has one thread, and must end without a word, a backtrace or a core file.
void PrepareChild() {
  prctl(PR_SET_DUMPABLE, 0);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int signal : {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV})
    std::signal(signal, SIG_DFL);
  alarm(10);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(open("/dev/null", O_WRONLY), stream);
  if (void* set_threads = FindOutsideShim("omp_set_num_threads"))
    reinterpret_cast<void (*)(int)>(set_threads)(1);
}

}  // namespace

// The verdict comes through a pipe, since the program may ignore SIGCHLD.
bool GridRoutinesPassTrial() {
  std::array<int, 2> ends = {-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return false;
  const FileDescriptor from_child(ends[0]), to_parent(ends[1]);
  char verdict = 1;
  const pid_t child = fork();
  if (child == 0) {
    PrepareChild();
    _exit(ComputesThatDensity() && write(to_parent.get(), &verdict, 1) == 1 ? 0 : 1);
  }
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return read(from_child.get(), &verdict, 1) == 1;
}

}  // namespace rankmux::cp2k
