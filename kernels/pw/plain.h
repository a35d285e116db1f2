// The definitions of docs/plane-waves.md, written to be read. The reference engines use them.

#ifndef RANKMUX_KERNELS_PW_PLAIN_H_
#define RANKMUX_KERNELS_PW_PLAIN_H_

#include <complex>
#include <functional>
#include <map>
#include <vector>

#include "absl/status/status.h"
#include "kernels/backend/heartbeat.h"
#include "kernels/pw/field.h"

namespace rankmux::pw::plain {

using Values = std::vector<double>;                         // Of a whole grid.
using Coefficients = std::map<Int3, std::complex<double>>;  // By Miller indices.

// Fails if the host has no room for what these functions make of such a grid.
absl::Status CheckRoom(const Int3& size);

Values Fold(const Field& field);
void Spread(const Values& values, const Field& field);

Coefficients Forward(const Values& values, const Int3& size, Heartbeat& heartbeat);

// Takes those waves that a grid of this size has.
Values Backward(const Coefficients& waves, const Int3& size, Heartbeat& heartbeat);

// These take a field in either form.
Coefficients Read(const Field& field, Heartbeat& heartbeat);
void Write(const Coefficients& waves, const Field& field, Heartbeat& heartbeat);

// Returns sum(m) + factor(m) term(m).
Coefficients Add(Coefficients sum, const Coefficients& term,
                 const std::function<std::complex<double>(const Int3&)>& factor);

}  // namespace rankmux::pw::plain

#endif  // RANKMUX_KERNELS_PW_PLAIN_H_
