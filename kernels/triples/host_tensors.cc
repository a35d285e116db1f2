#include "kernels/triples/host_tensors.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "base/host_memory.h"
#include "base/in_parallel.h"
#include "base/mutex.h"
#include "base/rounding.h"
#include "base/status.h"

namespace rankmux::triples {
namespace {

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

void Subtract(const double* other, int64_t count, double* values) {
  for (int64_t i = 0; i < count; ++i) values[i] -= other[i];
}

}  // namespace

HostTensors::HostTensors(const Problem& problem)
    : problem_(problem), layout_(problem.layout()), ei_(layout_.no[0] + layout_.no[1]) {
  for (const int s : {0, 1}) {
    const int64_t pairs = layout_.nv[0] * layout_.pair(s, 0) + layout_.nv[1] * layout_.pair(s, 1);
    section_lengths_[s] =
        RoundUp(layout_.single(s) + (layout_.is_fitted() ? 0 : pairs), PageDoubles());
  }
}

HostTensors::~HostTensors() {
  if (data_ != nullptr) munmap(data_, storage().size_bytes());
}

absl::StatusOr<std::unique_ptr<HostTensors>> HostTensors::Create(const Problem& problem) {
  RETURN_IF_ERROR(problem.Check());
  std::unique_ptr<HostTensors> host_tensors(new HostTensors(problem));
  const size_t bytes = host_tensors->Start(1, host_tensors->layout_.nv[1]) * sizeof(double);
  if (bytes == 0) return host_tensors;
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

Panel HostTensors::SinglesIn(double* storage, int s) const {
  return {storage + Start(s, 0), section_lengths_[s]};
}

Panel HostTensors::PairsIn(double* storage, int s, int t) const {
  if (layout_.is_fitted()) return {};
  return {storage + Start(s, 0) + layout_.single(s) + layout_.pair(s, 0) * t * layout_.nv[0],
          section_lengths_[s], layout_.pair(s, t)};
}

Panels HostTensors::PanelsIn(double* storage, const SpinCase& spin_case) const {
  Panels panels;
  for (const Role y : {kA, kB, kC}) {
    for (const Role z : {kA, kB, kC}) {
      const int s = spin_case.SpinOf(y), t = spin_case.SpinOf(z);
      panels.of[y][z] = y == z ? SinglesIn(storage, s) : PairsIn(storage, s, t);
    }
  }
  return panels;
}

// Where the elements of a block go in the layout. The axes are in the order of its indices, and
// are named as in layout.h. The virtual whose section they go to has spin s.
std::vector<Placement> HostTensors::PlacementsOf(Block block) {
  using enum Tensor;
  const Layout& at = layout_;
  const auto [tensor, s, t] =
      block.indices() == "hhhp" ? Block{block.tensor, block.t, block.s} : block;
  double *single = Singles(s).data, *pair = Pairs(s, t).data;
  const auto particles = [&](int spin) { return Axis{at.nv[spin], at.width}; };
  const auto holes = [&](int spin) { return Axis{at.no[spin], at.width}; };
  const auto past_particles = [&](int spin) { return at.nv[spin] * at.width; };
  const Axis y = {at.nv[s], section_lengths_[s]}, z = {at.nv[t], at.pair(s, t)};
  const Axis p = {at.no[s], at.row(t)}, q = {at.no[t], at.no[s] * at.row(t)};
  const Axis r = {at.no[t], at.row(s)}, aux = {at.naux, 1};
  const int set = tensor == kJhhhp || tensor == kJppph ? 1 : 0;
  switch (tensor) {
    case kEi:
      return {{&ei_[s == 0 ? 0 : at.no[0]], {{at.no[s], 1}}}};
    case kEa:
      return {{single + at.ea(s), {y}}};
    case kTph:
      return {{single + at.t1(s), {y, holes(s)}}};
    case kFph:
      return {{single + at.fock(s), {y, holes(s)}}};
    case kLpp:
      return {{single + at.Factor(s, 0), {y, {at.nv[s], at.factor_row()}, aux}}};
    case kLph:
      return {{single + at.Factor(s, at.nv[s]), {y, {at.no[s], at.factor_row()}, aux}}};
    case kVpphh:
      return {{pair + at.vpphh(s, t), {y, z, holes(s), {at.no[t], int64_t{at.no[s]} * at.width}}}};
    case kVhhhp:
    case kJhhhp:
      return {{single + at.A(s, t, set, 0, 0) + past_particles(t),
               {q, p, holes(t), y},
               {-1, at.width == 2 ? 1.0 : -1.0}}};
    case kVppph:
    case kJppph:
      return {{pair + at.B(s, t, set, 0), {y, z, particles(s), r}}};
    case kTpphh:
      break;
  }
  std::vector<Placement> placements;
  for (int each = 0; each < at.sets; ++each) {
    placements.push_back({single + at.A(s, t, each, 0, 0), {y, particles(t), p, q}});
    if (!at.is_fitted())
      placements.push_back({pair + at.B(s, t, each, 0) + past_particles(s), {y, z, holes(s), r}});
  }
  return placements;
}

absl::Status HostTensors::Write(Block block, uint64_t offset, std::span<const double> values) {
  RETURN_IF_ERROR(problem_.CheckHas(block));
  const std::string name = problem_.NameOf(block);
  const int width = problem_.WidthOf(block);
  uint64_t& filled = filled_[block];
  if (offset > filled)
    return Invalid("%s: offset %d leaves a gap after the %d doubles written", name, offset, filled);
  if (const uint64_t length = problem_.DoublesOf(block); values.size() > length - offset) {
    return Invalid("%d doubles at offset %d lie outside %s, which has %d", values.size(), offset,
                   name, length);
  }
  if (const size_t bad = FirstNonFinite(values); bad < values.size()) {
    return Invalid("%s: element %d is %g, and must be finite", name, (offset + bad) / width,
                   values[bad]);
  }
  if (values.empty()) return absl::OkStatus();

  std::vector<Placement> placements = PlacementsOf(block);
  if (block.s != block.t && block.indices() == "pphh") {  // It is the beta-alpha block too.
    for (Placement placement : PlacementsOf({block.tensor, block.t, block.s})) {
      std::swap(placement.axes[0], placement.axes[1]);
      std::swap(placement.axes[2], placement.axes[3]);
      placements.push_back(std::move(placement));
    }
  }
  for (Placement& placement : placements) {
    if (problem_.row_major[static_cast<size_t>(block.tensor)]) std::ranges::reverse(placement.axes);
    if (width == 2) placement.axes.insert(placement.axes.begin(), {2, 1});
    Scatter(values, static_cast<int64_t>(offset), placement);
  }
  filled = std::max<uint64_t>(filled, offset + values.size());
  if (block.tensor == Tensor::kFph) layout_.has_fock = true;
  return absl::OkStatus();
}

absl::Status HostTensors::CheckGap(int spin) const {
  const auto ei = std::span(ei_).subspan(spin == 0 ? 0 : layout_.no[0], layout_.no[spin]);
  const auto highest = std::ranges::max_element(ei);
  for (int a = 0; a < layout_.nv[spin] && !ei.empty(); ++a) {
    if (const double ea = Section(spin, a)[layout_.ea(spin)]; ea <= *highest) {
      return Invalid(
          "the occupied energy %s[%d] = %g must lie below the virtual energy %s[%d] = %g",
          problem_.NameOf({Tensor::kEi, spin, spin}), highest - ei.begin(), *highest,
          problem_.NameOf({Tensor::kEa, spin, spin}), a, ea);
    }
  }
  return absl::OkStatus();
}

// Antisymmetrises the integrals of like spins in the section of y; the amplitudes arrive
// antisymmetric. Sections can be done in parallel: of the others it reads only the pairs (z, y)
// with z > y, which are never changed.
void HostTensors::Antisymmetrise(int spin, int y) const {
  const Layout& at = layout_;
  const int particles = at.nv[spin] * at.width, holes = at.no[spin] * at.width;
  double* past_particles = Singles(spin).At(y) + particles;
  for (int q = 0; q < at.no[spin]; ++q) {
    for (int p = 0; p <= q; ++p) {
      double *upper = past_particles + at.A(spin, spin, 0, p, q),
             *lower = past_particles + at.A(spin, spin, 0, q, p);
      Subtract(lower, holes, upper);
      std::transform(upper, upper + holes, lower, std::negate());
    }
  }
  for (int z = y + 1; z < at.nv[spin] && !at.is_fitted(); ++z) {
    double *pair = Pairs(spin, spin).At(y, z), *mirror = Pairs(spin, spin).At(z, y);
    for (int r = 0; r < at.no[spin]; ++r)
      Subtract(mirror + at.B(spin, spin, 0, r), particles, pair + at.B(spin, spin, 0, r));
    Subtract(mirror + at.vpphh(spin, spin), int64_t{holes} * at.no[spin],
             pair + at.vpphh(spin, spin));
  }
}

absl::Status HostTensors::Seal() {
  for (const Block block : problem_.blocks()) {
    const uint64_t length = problem_.DoublesOf(block), filled = filled_[block];
    if (filled == length || (block.tensor == Tensor::kFph && !layout_.has_fock)) continue;
    return Invalid("%s is %s: it has %d of its %d doubles", problem_.NameOf(block),
                   filled == 0 ? "missing" : "incomplete", filled, length);
  }
  for (const int spin : {0, 1}) RETURN_IF_ERROR(CheckGap(spin));
  for (int spin = 0; spin < 2 && layout_.is_open; ++spin) {
    InParallel(layout_.nv[spin], storage().size_bytes(), [&](int64_t y, int64_t end) {
      for (; y < end; ++y) Antisymmetrise(spin, static_cast<int>(y));
    });
  }
  return absl::OkStatus();
}

}  // namespace rankmux::triples
