// Owning C++20 types over rankmux.h. Failures are thrown as rankmux::Error. Buffers, task lists and
// requests keep their session open, so they may outlive the Client that made them.

#ifndef RANKMUX_CLIENT_H_
#define RANKMUX_CLIENT_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rankmux/error.h"
#include "rankmux/rankmux.h"

namespace rankmux {

using Session = std::shared_ptr<rankmux_client>;

// Doubles that the daemon reaches without a copy. It converts to a std::span.
class Buffer {
 public:
  double* data() const { return data_.get(); }
  size_t size() const { return data_ != nullptr ? size_ : 0; }
  double* begin() const { return data(); }
  double* end() const { return data() + size(); }
  double& operator[](size_t i) const { return data()[i]; }

 private:
  friend class Client;

  struct Free {
    Session session;
    void operator()(double* data) const { rankmux_free(session.get(), data); }
  };

  Buffer(Session session, double* data, size_t size)
      : data_(data, Free{std::move(session)}), size_(size) {}

  std::unique_ptr<double, Free> data_;
  size_t size_;
};

// A call in flight. Destroying it waits too, but drops the result.
class [[nodiscard]] Request {
 public:
  bool Ready() const { return request_ == nullptr || rankmux_ready(request_.get()) != 0; }

  void Wait() {
    if (request_ != nullptr) Check(rankmux_wait(request_.release()));
  }

 private:
  friend class TaskList;

  struct Finish {
    Session session;
    void operator()(rankmux_request* request) const { rankmux_wait(request); }
  };

  Request(Session session, rankmux_request* request)
      : request_(request, Finish{std::move(session)}) {}

  std::unique_ptr<rankmux_request, Finish> request_;
};

struct CollocateArgs {
  int func = RANKMUX_FUNC_DENSITY;
  std::span<const double> pab;
  std::vector<std::span<double>> grids;
};

struct IntegrateArgs {
  bool compute_tau = false;
  std::vector<std::span<const double>> grids;
  std::span<double> hab;
  std::span<const double> pab;  // Read only for forces and virial.
  std::span<double> forces;     // Computed if given.
  std::span<double> virial;     // Likewise.
};

// A task list that is resident in the daemon.
class TaskList {
 public:
  TaskList(TaskList&& other) noexcept
      : session_(std::move(other.session_)), handle_(std::exchange(other.handle_, 0)) {}
  TaskList& operator=(TaskList&& other) noexcept {
    std::swap(session_, other.session_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~TaskList() {
    if (handle_ != 0) rankmux_task_list_free(session_.get(), handle_);
  }

  rankmux_task_list handle() const { return handle_; }

  void Collocate(const CollocateArgs& args) const { CollocateAsync(args).Wait(); }
  void Integrate(const IntegrateArgs& args) const { IntegrateAsync(args).Wait(); }

  Request CollocateAsync(const CollocateArgs& args) const {
    const auto grids = Describe<rankmux_output>(args.grids);
    const rankmux_collocate_desc desc = {.size = sizeof desc,
                                         .list = handle_,
                                         .func = args.func,
                                         .pab = {args.pab.data(), args.pab.size()},
                                         .nlevels = grids.size(),
                                         .grids = grids.data()};
    rankmux_request* request = nullptr;
    Check(rankmux_collocate_async(session_.get(), &desc, &request));
    return {session_, request};
  }

  Request IntegrateAsync(const IntegrateArgs& args) const {
    const auto grids = Describe<rankmux_input>(args.grids);
    const rankmux_integrate_desc desc = {.size = sizeof desc,
                                         .list = handle_,
                                         .compute_tau = args.compute_tau ? 1 : 0,
                                         .nlevels = grids.size(),
                                         .grids = grids.data(),
                                         .hab = {args.hab.data(), args.hab.size()},
                                         .pab = {args.pab.data(), args.pab.size()},
                                         .forces = {args.forces.data(), args.forces.size()},
                                         .virial = {args.virial.data(), args.virial.size()}};
    rankmux_request* request = nullptr;
    Check(rankmux_integrate_async(session_.get(), &desc, &request));
    return {session_, request};
  }

 private:
  friend class Client;

  TaskList(Session session, rankmux_task_list handle)
      : session_(std::move(session)), handle_(handle) {}

  template <class Array, class T>
  static std::vector<Array> Describe(const std::vector<std::span<T>>& spans) {
    std::vector<Array> arrays;
    arrays.reserve(spans.size());
    for (const std::span<T> span : spans) arrays.push_back({span.data(), span.size()});
    return arrays;
  }

  Session session_;
  rankmux_task_list handle_;
};

// A session with a daemon. Copies share it. Thread-safe.
class Client {
 public:
  // By shared memory. Without a directory it finds the daemon as rankmux_connect does.
  static Client Connect(const std::string& directory = {}) {
    rankmux_client* client = nullptr;
    Check(rankmux_connect(directory.c_str(), &client));
    return Client(client);
  }

  // Takes ownership.
  explicit Client(rankmux_client* client) : session_(client, rankmux_disconnect) {}

  rankmux_client* get() const { return session_.get(); }
  std::string backend() const { return rankmux_backend(get()); }
  std::string device() const { return rankmux_device(get()); }
  void Ping() const { Check(rankmux_ping(get())); }

  // Uninitialised.
  Buffer Allocate(size_t doubles) const {
    void* data = nullptr;
    const bool fits = doubles <= SIZE_MAX / sizeof(double);
    Check(rankmux_alloc(get(), fits ? doubles * sizeof(double) : SIZE_MAX, &data));
    return {session_, static_cast<double*>(data), doubles};
  }

  // Fills in desc.size.
  TaskList CreateTaskList(rankmux_task_list_desc desc) const {
    desc.size = sizeof desc;
    rankmux_task_list list = 0;
    Check(rankmux_task_list_create(get(), &desc, &list));
    return {session_, list};
  }

 private:
  Session session_;
};

}  // namespace rankmux

#endif  // RANKMUX_CLIENT_H_
