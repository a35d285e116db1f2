// Calls a library through CP2K's grid API, whose indices start at one and whose arrays are
// separate. What the library allocates is left to the end of the rank's process.

#include <array>
#include <iterator>

#include "tools/bench/grid/contender.h"
#include "tools/bench/library.h"

namespace rankmux::tools {
namespace {

using Ints = std::vector<int32_t>;

struct OffloadBuffer {
  size_t bytes;
  double* host;
  double* device;
};

// One field of each item, plus `base`.
template <class Item>
Ints Column(const std::vector<Item>& items, int32_t Item::* field, int base) {
  Ints column;
  for (const Item& item : items) column.push_back(item.*field + base);
  return column;
}

// An array field of each item, end to end.
template <class T, class Item, class Field>
std::vector<T> Flatten(const std::vector<Item>& items, Field Item::* field) {
  std::vector<T> flat;
  for (const Item& item : items) {
    const Field* value = &(item.*field);
    flat.insert(flat.end(), reinterpret_cast<const T*>(value),
                reinterpret_cast<const T*>(value + 1));
  }
  return flat;
}

class PeerContender final : public GridContender {
 public:
  PeerContender(const std::string& library, const GridCapture& capture, bool tau)
      : library_(library), capture_(capture), tau_(tau) {
    if (library_.Has("offload_init")) library_.Call("offload_init");
    if (library_.Has("offload_set_chosen_device")) library_.Call("offload_set_chosen_device", 0);
    if (library_.Has("grid_library_init")) library_.Call("grid_library_init");

    for (const Basis& basis : capture.kinds) {
      library_.Call("grid_create_basis_set", Size(basis.sets), basis.nsgf, basis.maxco,
                    basis.maxpgf, Column(basis.sets, &rankmux_set::lmin, 0).data(),
                    Column(basis.sets, &rankmux_set::lmax, 0).data(),
                    Column(basis.sets, &rankmux_set::npgf, 0).data(),
                    Column(basis.sets, &rankmux_set::nsgf, 0).data(),
                    Column(basis.sets, &rankmux_set::first_sgf, 1).data(), basis.sphi.data(),
                    basis.zet.data(), &bases_.emplace_back());
    }
    for (const int32_t kind : capture.atom_kinds) atom_kinds_.push_back(kind + 1);

    arrays_ = {Allocate(pab_, capture.buffer_length), Allocate(hab_, capture.buffer_length),
               forces_, virial_};
    for (const rankmux_level& level : capture.levels) {
      arrays_.grids.push_back(Allocate(grids_.emplace_back(), PointsOf(level)));
    }
  }

  void Create() override {
    library_.Call("grid_create_task_list", capture_.orthorhombic, Size(capture_.tasks),
                  Size(grids_), Size(atom_kinds_), Size(bases_), Size(block_offsets_),
                  block_offsets_.data(), capture_.atom_positions.data(), atom_kinds_.data(),
                  bases_.data(), level_.data(), iatom_.data(), jatom_.data(), iset_.data(),
                  jset_.data(), ipgf_.data(), jpgf_.data(), border_mask_.data(), block_.data(),
                  radius_.data(), rab_.data(), npts_global_.data(), npts_local_.data(),
                  shift_local_.data(), border_width_.data(), dh_.data(), dh_inv_.data(), &list_);
  }

  void Collocate() override {
    library_.Call("grid_collocate_task_list", list_,
                  int{tau_ ? RANKMUX_FUNC_TAU : RANKMUX_FUNC_DENSITY}, Size(grids_),
                  npts_local_.data(), pab_, grids_.data());
  }

  void Integrate(int gradient_degree) override {
    library_.Call("grid_integrate_task_list", list_, tau_, Size(atom_kinds_), Size(grids_),
                  npts_local_.data(), gradient_degree > 0 ? pab_ : nullptr, grids_.data(), hab_,
                  gradient_degree > 0 ? forces_.data() : nullptr,
                  gradient_degree > 1 ? virial_.data() : nullptr);
  }

 private:
  static int Size(const auto& items) { return static_cast<int>(items.size()); }

  std::span<double> Allocate(OffloadBuffer*& buffer, int64_t length) const {
    library_.Call("offload_create_buffer", static_cast<int>(length), &buffer);
    return {buffer->host, static_cast<size_t>(length)};
  }

  const Library library_;
  const GridCapture& capture_;
  const bool tau_;
  std::vector<void*> bases_;
  void* list_ = nullptr;
  OffloadBuffer* pab_ = nullptr;
  OffloadBuffer* hab_ = nullptr;
  std::vector<OffloadBuffer*> grids_;
  Doubles forces_ = Doubles(capture_.atom_positions.size());
  std::array<double, 9> virial_ = {};

  // Converted ahead, so that the peer's time does not include it.
  Ints atom_kinds_;
  const Ints block_offsets_{capture_.block_offsets.begin(), capture_.block_offsets.end()};
  const Ints level_ = Column(capture_.tasks, &rankmux_task::level, 1);
  const Ints iatom_ = Column(capture_.tasks, &rankmux_task::iatom, 1);
  const Ints jatom_ = Column(capture_.tasks, &rankmux_task::jatom, 1);
  const Ints iset_ = Column(capture_.tasks, &rankmux_task::iset, 1);
  const Ints jset_ = Column(capture_.tasks, &rankmux_task::jset, 1);
  const Ints ipgf_ = Column(capture_.tasks, &rankmux_task::ipgf, 1);
  const Ints jpgf_ = Column(capture_.tasks, &rankmux_task::jpgf, 1);
  const Ints block_ = Column(capture_.tasks, &rankmux_task::block, 1);
  const Ints border_mask_ = Column(capture_.tasks, &rankmux_task::border_mask, 0);
  const Doubles radius_ = Flatten<double>(capture_.tasks, &rankmux_task::radius);
  const Doubles rab_ = Flatten<double>(capture_.tasks, &rankmux_task::rab);
  const Ints npts_global_ = Flatten<int32_t>(capture_.levels, &rankmux_level::npts_global);
  const Ints npts_local_ = Flatten<int32_t>(capture_.levels, &rankmux_level::npts_local);
  const Ints shift_local_ = Flatten<int32_t>(capture_.levels, &rankmux_level::shift_local);
  const Ints border_width_ = Flatten<int32_t>(capture_.levels, &rankmux_level::border_width);
  const Doubles dh_ = Flatten<double>(capture_.levels, &rankmux_level::dh);
  const Doubles dh_inv_ = Flatten<double>(capture_.levels, &rankmux_level::dh_inv);
};

}  // namespace

std::unique_ptr<GridContender> NewPeerContender(const std::string& library,
                                                const GridCapture& capture, bool tau) {
  return std::make_unique<PeerContender>(library, capture, tau);
}

}  // namespace rankmux::tools
