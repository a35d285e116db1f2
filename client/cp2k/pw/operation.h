// A call of CP2K's on fields, whichever seam it has come through.

#ifndef RANKMUX_CLIENT_CP2K_PW_OPERATION_H_
#define RANKMUX_CLIENT_CP2K_PW_OPERATION_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/cp2k/groups/group_call.h"
#include "client/cp2k/pw/places.h"
#include "client/cp2k/session.h"
#include "client/cp2k/verification.h"

namespace rankmux::cp2k::pw {

// Each is checked, and given up, by itself.
enum class Seam : uint8_t {
  kDensity,
  kPotential,
  kForward,
  kBackward,
  kGradient,
  kDivergence,
  kFunctional,
};

// Describes the parts of all ranks as one field of a request.
class FieldEncoder {
 public:
  // They take an index into Operation::inputs or outputs.
  virtual void Input(size_t index, rankmux_v1_Field* field) const = 0;
  virtual void Output(size_t index, rankmux_v1_Field* field) const = 0;

 protected:
  ~FieldEncoder() = default;
};

// Of a functional.
struct Totals {
  static Totals Of(const client::Reply& reply);

  double energy = 0;
  std::array<double, 9> virial = {};
};

struct Results {
  // This rank's values for each output. Empty for one that has stayed on the device.
  std::vector<std::span<const double>> outputs;
  Totals totals;  // For the whole grid.
};

struct Operation {
  static constexpr size_t kMaxParts = 18;

  Kind kind() const { return seam == Seam::kFunctional ? Kind::kXc : Kind::kPw; }

  Seam seam;
  const Grid& grid;  // It has the communicator, and the waves of all parts that are lists.
  std::vector<Part> inputs, outputs;
  double ffts, grids;         // As in Costs.
  std::string configuration;  // The first call of each is checked.

  // For the leader.
  std::function<void(client::Message&, const FieldEncoder&)> encode;

  // Optional. May move parts to the device, just before they are staged. It is told whether CP2K's
  // routine will run as well.
  std::function<void(Operation&, const client::Group&, bool repeats)> place;

  // Optional, for when whole grids are too large for several nodes: the steps of another way to the
  // same results. The two numbers are as in Costs.
  std::function<Results(GroupCall&)> pointwise;
  double pointwise_seconds = 0, pointwise_grids = 0;

  std::function<void()> run_original;

  // Gives CP2K the results. By default it copies each output.
  std::function<void(const Results&)> deliver;

  // Collective. Compares the results with what run_original has just left. By default it compares
  // each output, value by value.
  std::function<Comparison(const Results&)> compare;
};

// The same on all ranks.
struct Outcome {
  bool is_trusted = false;    // It was served, and gave no cause to give up the seam.
  bool is_on_device = false;  // Some rank's outputs have stayed there.
};

// Serves a call, or declines it and runs the original, and counts it.
Outcome Perform(Operation operation);

// Counts a call that is no Operation as unsupported, and runs the original.
void Decline(Kind kind, const std::function<void()>& run_original);

// Whether any call has been served for this rank.
bool HasServed();

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_OPERATION_H_
