#include "kernels/triples/host_tensors.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/host_memory.h"
#include "base/in_parallel.h"
#include "base/mutex.h"
#include "base/rounding.h"
#include "base/status.h"

namespace rankmux::triples {
namespace {

struct Description {
  std::string_view name;
  std::string_view indices;  // p for a particle, h for a hole.
};

constexpr Description kTensors[kNumTensors] = {
    {"ei", "h"},       {"ea", "p"},       {"Tph", "ph"},     {"Tpphh", "pphh"}, {"Vpphh", "pphh"},
    {"Vhhhp", "hhhp"}, {"Vppph", "ppph"}, {"Jhhhp", "hhhp"}, {"Jppph", "ppph"}};

bool IsEnergies(Tensor tensor) { return tensor <= Tensor::kEa; }
bool IsJ(Tensor tensor) { return tensor >= Tensor::kJhhhp; }

size_t FirstNonFinite(std::span<const double> values) {
  Mutex mutex;  // Guards `first`.
  int64_t first = std::ssize(values);
  InParallel(std::ssize(values), values.size_bytes(), [&](int64_t i, int64_t end) {
    while (i < end && std::isfinite(values[i])) ++i;
    const MutexLock lock(mutex);
    if (i < end) first = std::min(first, i);
  });
  return first;
}

int64_t PageDoubles() { return sysconf(_SC_PAGESIZE) / int64_t{sizeof(double)}; }

absl::Status NoRoomFor(uint64_t bytes, uint64_t available) {
  return absl::ResourceExhaustedError(
      absl::StrFormat("the tensors need %d bytes of host memory (%.1f GB), and %d are available",
                      bytes, 1e-9 * static_cast<double>(bytes), available));
}

}  // namespace

HostTensors::HostTensors(const Problem& problem)
    : problem_(problem),
      layout_(static_cast<int>(problem.no), static_cast<int>(problem.nv), problem.is_complex,
              problem.with_ct),
      section_length_(RoundUp(layout_.single() + problem.nv * layout_.pair(), PageDoubles())),
      ei_(problem.no) {}

HostTensors::~HostTensors() {
  if (data_ != nullptr) munmap(data_, storage().size_bytes());
}

absl::StatusOr<std::unique_ptr<HostTensors>> HostTensors::Create(const Problem& problem) {
  if (problem.no < 1 || problem.no > kMaxOccupied) {
    return Invalid("no is %d, and must be in 1..%d", problem.no, kMaxOccupied);
  }
  if (problem.nv < 1 || problem.nv > kMaxVirtual) {
    return Invalid("nv is %d, and must be in 1..%d", problem.nv, kMaxVirtual);
  }
  std::unique_ptr<HostTensors> host_tensors(new HostTensors(problem));
  const size_t bytes = host_tensors->section_length_ * problem.nv * sizeof(double);
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) return NoRoomFor(bytes, AvailableHostBytes());
  madvise(data, bytes, MADV_HUGEPAGE);
  host_tensors->data_ = static_cast<double*>(data);
  RETURN_IF_ERROR(host_tensors->ClaimPages());
  return host_tensors;
}

void HostTensors::ReleasePages() const { madvise(data_, storage().size_bytes(), MADV_DONTNEED); }

// The pages are touched under a lock, or concurrent callers would all count the same free memory.
absl::Status HostTensors::ClaimPages() const {
  static Mutex mutex;
  const MutexLock lock(mutex);
  const uint64_t bytes = storage().size_bytes(), available = AvailableHostBytes();
  if (bytes > available) return NoRoomFor(bytes, available);
  const int64_t size = PageDoubles();
  InParallel(std::ssize(storage()) / size, bytes, [&](int64_t page, int64_t end) {
    for (; page < end; ++page) data_[page * size] = 0;
  });
  return absl::OkStatus();
}

uint64_t HostTensors::LengthOf(Tensor tensor) const {
  if (IsJ(tensor) && !problem_.with_ct) return 0;
  uint64_t length = IsEnergies(tensor) ? 1 : layout_.width;
  for (const char index : kTensors[static_cast<int>(tensor)].indices) {
    length *= index == 'p' ? layout_.nv : layout_.no;
  }
  return length;
}

// Where the elements of a tensor go in the layout. The axes are in the order of its indices.
std::vector<Placement> HostTensors::PlacementsOf(Tensor tensor) {
  const Layout& at = layout_;
  const int64_t no = at.no, nv = at.nv;
  double* pair = data_ + at.single();
  const Axis y = {nv, section_length_}, z = {nv, at.pair()};
  const Axis e = {nv, at.width}, l = {no, at.width};
  const Axis p = {no, at.A(0, 1, 0)}, q = {no, at.A(0, 0, 1)}, r = {no, at.B(0, 1)};
  const int64_t holes = nv * at.width;
  const int set = IsJ(tensor) ? 1 : 0;
  switch (tensor) {
    case Tensor::kEi:
      return {{ei_.data(), {{no, 1}}}};
    case Tensor::kEa:
      return {{data_ + at.ea(), {y}}};
    case Tensor::kTph:
      return {{data_ + at.t1(), {y, l}}};
    case Tensor::kVpphh:
      return {{pair + at.vpphh(), {y, z, l, {no, no * at.width}}}};
    case Tensor::kVhhhp:
    case Tensor::kJhhhp:
      return {{data_ + at.A(set, 0, 0) + holes, {q, p, l, y}, {-1, at.width == 2 ? 1.0 : -1.0}}};
    case Tensor::kVppph:
    case Tensor::kJppph:
      return {{pair + at.B(set, 0), {y, z, e, r}}};
    case Tensor::kTpphh:
      break;
  }
  std::vector<Placement> placements;
  for (int each = 0; each < at.sets; ++each) {
    placements.push_back({data_ + at.A(each, 0, 0), {y, e, p, q}});
    placements.push_back({pair + at.B(each, 0) + holes, {y, z, l, r}});
  }
  return placements;
}

absl::Status HostTensors::Write(Tensor tensor, uint64_t offset, std::span<const double> values) {
  const auto index = static_cast<size_t>(tensor);
  const std::string_view name = kTensors[index].name;
  const int width = IsEnergies(tensor) ? 1 : layout_.width;
  uint64_t& filled = filled_[index];
  if (IsJ(tensor) && !problem_.with_ct)
    return Invalid("%s is given, but (cT) was not asked for", name);
  if (offset > filled)
    return Invalid("%s: offset %d leaves a gap after the %d doubles written", name, offset, filled);
  if (values.size() > LengthOf(tensor) - offset) {
    return Invalid("%d doubles at offset %d lie outside %s, which has %d", values.size(), offset,
                   name, LengthOf(tensor));
  }
  if (const size_t bad = FirstNonFinite(values); bad < values.size()) {
    return Invalid("%s: element %d is %g, and must be finite", name, (offset + bad) / width,
                   values[bad]);
  }
  for (Placement& placement : PlacementsOf(tensor)) {
    if (problem_.row_major[index]) std::ranges::reverse(placement.axes);
    if (width == 2) placement.axes.insert(placement.axes.begin(), {2, 1});
    Scatter(values, static_cast<int64_t>(offset), placement);
  }
  filled = std::max<uint64_t>(filled, offset + values.size());
  return absl::OkStatus();
}

absl::Status HostTensors::CheckComplete() const {
  for (int i = 0; i < kNumTensors; ++i) {
    if (const uint64_t length = LengthOf(static_cast<Tensor>(i)); filled_[i] < length) {
      return Invalid("%s is %s: it has %d of its %d doubles", kTensors[i].name,
                     filled_[i] == 0 ? "missing" : "incomplete", filled_[i], length);
    }
  }
  const auto highest = std::ranges::max_element(ei_);
  for (int a = 0; a < layout_.nv; ++a) {
    if (const double ea = Section(a)[layout_.ea()]; ea <= *highest) {
      return Invalid(
          "the occupied energy ei[%d] = %g must lie below the virtual energy ea[%d] = %g",
          highest - ei_.begin(), *highest, a, ea);
    }
  }
  return absl::OkStatus();
}

Panels HostTensors::PanelsIn(const double* storage) const {
  Panels panels;
  for (const Role y : {kA, kB, kC}) {
    for (const Role z : {kA, kB, kC}) {
      panels.of[y][z] = {y == z ? storage : storage + layout_.single(), section_length_,
                         layout_.pair(), 0, 0};
    }
  }
  return panels;
}

}  // namespace rankmux::triples
