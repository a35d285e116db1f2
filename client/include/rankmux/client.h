// Owning C++20 types over rankmux.h. Failures are thrown as rankmux::Error. Each object keeps its
// session open, so it may outlive the Client that made it.

#ifndef RANKMUX_CLIENT_H_
#define RANKMUX_CLIENT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rankmux/error.h"
#include "rankmux/rankmux.h"

namespace rankmux {

using Session = std::shared_ptr<rankmux_client>;

// Memory that the daemon reaches without a copy. It converts to a std::span.
template <class T>
class BufferOf {
 public:
  T* data() const { return data_.get(); }
  size_t size() const { return data_ != nullptr ? size_ : 0; }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](size_t i) const { return data()[i]; }

 private:
  friend class Client;

  struct Free {
    Session session;
    void operator()(T* data) const { rankmux_free(session.get(), data); }
  };

  BufferOf(Session session, T* data, size_t size)
      : data_(data, Free{std::move(session)}), size_(size) {}

  std::unique_ptr<T, Free> data_;
  size_t size_;
};

using Buffer = BufferOf<double>;

// Owns something that is resident in the daemon.
template <rankmux_status (*kFree)(rankmux_client*, uint64_t)>
class Resident {
 public:
  Resident(Resident&& other) noexcept
      : session_(std::move(other.session_)), handle_(std::exchange(other.handle_, 0)) {}
  Resident& operator=(Resident&& other) noexcept {
    std::swap(session_, other.session_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Resident() {
    if (handle_ != 0) kFree(session_.get(), handle_);
  }

  uint64_t handle() const { return handle_; }

 protected:
  Resident(Session session, uint64_t handle) : session_(std::move(session)), handle_(handle) {}

  Session session_;
  uint64_t handle_;
};

// A call in flight. Destroying it waits too, but drops the result.
class [[nodiscard]] Request {
 public:
  bool Ready() const { return request_ == nullptr || rankmux_ready(request_.get()) != 0; }

  // See rankmux_progress and rankmux_cancel.
  double Progress() const {
    double fraction = 1;
    if (request_ != nullptr) Check(rankmux_progress(request_.get(), &fraction));
    return fraction;
  }
  void Cancel() const {
    if (request_ != nullptr) Check(rankmux_cancel(request_.get()));
  }

  void Wait() {
    if (request_ != nullptr) Check(rankmux_wait(request_.release()));
  }

 private:
  friend class Array;
  friend class TaskList;
  friend class Tensors;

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
  std::span<double> virial;     // Computed if given.
};

class TaskList : public Resident<rankmux_task_list_free> {
 public:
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

  TaskList(Session session, uint64_t handle) : Resident(std::move(session), handle) {}

  template <class Described, class T>
  static std::vector<Described> Describe(const std::vector<std::span<T>>& spans) {
    std::vector<Described> arrays;
    arrays.reserve(spans.size());
    for (const std::span<T> span : spans) arrays.push_back({span.data(), span.size()});
    return arrays;
  }
};

// A pack of A or B blocks, or an accumulator for C blocks. It sees calls in the order made.
class Array : public Resident<rankmux_array_free> {
 public:
  void Grow(size_t length) const { Check(rankmux_array_grow(session_.get(), handle_, length)); }

  void Write(std::span<const double> values, size_t offset = 0) const {
    Check(rankmux_array_write(session_.get(), handle_, offset, values.data(), values.size()));
  }
  void Read(std::span<double> values, size_t offset = 0) const {
    Check(rankmux_array_read(session_.get(), handle_, offset, values.data(), values.size()));
  }

  // Adds the products to this array.
  void Multiply(double alpha, const Array& a, const Array& b,
                std::span<const rankmux_multiply_task> tasks) const {
    MultiplyAsync(alpha, a, b, tasks).Wait();
  }

  Request MultiplyAsync(double alpha, const Array& a, const Array& b,
                        std::span<const rankmux_multiply_task> tasks) const {
    const rankmux_multiply_desc desc = {sizeof desc, alpha,        a.handle_,   b.handle_,
                                        handle_,     tasks.size(), tasks.data()};
    rankmux_request* request = nullptr;
    Check(rankmux_multiply_async(session_.get(), &desc, &request));
    return {session_, request};
  }

 private:
  friend class Client;

  Array(Session session, uint64_t handle) : Resident(std::move(session), handle) {}
};

// The result of a sparse product, with its blocks sorted by row and then by column.
struct SparseResult {
  BufferOf<rankmux_block> blocks;
  Buffer values;
  uint64_t flops;
};

// One of some equal, consecutive parts of a range of tuples. The default is the whole job.
struct TriplesArgs {
  uint64_t part = 0, parts = 1;
  uint64_t first_tuple = 0, max_tuples = 0;
};

// The tensors of a triples job. Write each, and seal them.
class Tensors : public Resident<rankmux_tensors_free> {
 public:
  void Write(rankmux_tensor which, std::span<const double> values, size_t offset = 0) const {
    Check(rankmux_tensors_write(session_.get(), handle_, which, offset, values.data(),
                                values.size()));
  }
  void WriteBlock(rankmux_tensor which, rankmux_spins spins, std::span<const double> values,
                  size_t offset = 0) const {
    Check(rankmux_tensors_write_block(session_.get(), handle_, which, spins, offset, values.data(),
                                      values.size()));
  }
  void Seal() const { Check(rankmux_tensors_seal(session_.get(), handle_)); }

  // For Client::OpenTensors.
  uint64_t Grant() const {
    uint64_t grant = 0;
    Check(rankmux_tensors_grant(session_.get(), handle_, &grant));
    return grant;
  }

  rankmux_triples_result Triples(const TriplesArgs& args = {}) const {
    rankmux_triples_result result = {};
    TriplesAsync(args, result).Wait();
    return result;
  }

  // `result` must outlive the request.
  Request TriplesAsync(const TriplesArgs& args, rankmux_triples_result& result) const {
    const rankmux_triples_desc desc = {sizeof desc,      handle_,         args.part, args.parts,
                                       args.first_tuple, args.max_tuples, &result};
    rankmux_request* request = nullptr;
    Check(rankmux_triples_async(session_.get(), &desc, &request));
    return {session_, request};
  }

 private:
  friend class Client;

  Tensors(Session session, uint64_t handle) : Resident(std::move(session), handle) {}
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
  bool HasKind(const std::string& kind) const { return rankmux_has_kind(get(), kind.c_str()) != 0; }
  void Ping() const { Check(rankmux_ping(get())); }

  // Uninitialised.
  template <class T = double>
  BufferOf<T> Allocate(size_t count) const {
    void* data = nullptr;
    const bool fits = count <= SIZE_MAX / sizeof(T);
    Check(rankmux_alloc(get(), fits ? count * sizeof(T) : SIZE_MAX, &data));
    return {session_, static_cast<T*>(data), count};
  }

  // Zeroed.
  Array CreateArray(size_t length) const {
    rankmux_array array = 0;
    Check(rankmux_array_create(get(), length, &array));
    return {session_, array};
  }

  // `values` must stay as they are while the result lives unchanged.
  Array CreatePack(std::span<const double> values) const {
    rankmux_array array = 0;
    Check(rankmux_pack_create(get(), values.data(), values.size(), &array));
    return {session_, array};
  }

  // Fills in desc.size.
  TaskList CreateTaskList(rankmux_task_list_desc desc) const {
    desc.size = sizeof desc;
    rankmux_task_list list = 0;
    Check(rankmux_task_list_create(get(), &desc, &list));
    return {session_, list};
  }

  // Fills in desc.size.
  SparseResult SparseMultiply(rankmux_sparse_desc desc) const {
    desc.size = sizeof desc;
    rankmux_sparse_result result = {};
    Check(rankmux_sparse_multiply(get(), &desc, &result));
    return {{session_, result.blocks, result.nblocks},
            {session_, result.values, result.nvalues},
            result.flops};
  }

  // Fills in desc.size.
  Tensors CreateTensors(rankmux_tensors_desc desc) const {
    desc.size = sizeof desc;
    rankmux_tensors tensors = 0;
    Check(rankmux_tensors_create(get(), &desc, &tensors));
    return {session_, tensors};
  }

  Tensors OpenTensors(uint64_t grant) const {
    rankmux_tensors tensors = 0;
    Check(rankmux_tensors_open(get(), grant, &tensors));
    return {session_, tensors};
  }

 private:
  Session session_;
};

}  // namespace rankmux

#endif  // RANKMUX_CLIENT_H_
