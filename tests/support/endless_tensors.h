#ifndef RANKMUX_TESTS_SUPPORT_ENDLESS_TENSORS_H_
#define RANKMUX_TESTS_SUPPORT_ENDLESS_TENSORS_H_

#include <array>
#include <vector>

#include "rankmux/client.h"

namespace rankmux::testing {

// A job that takes the reference back end an hour or so.
inline Tensors EndlessTensors(const Client& client) {
  constexpr size_t kNo = 8, kNv = 120;
  Tensors tensors = client.CreateTensors({.no = kNo, .nv = kNv});
  const std::array<size_t, RANKMUX_JHHHP> lengths = {kNo,
                                                     kNv,
                                                     kNo * kNv,
                                                     kNo * kNo * kNv * kNv,
                                                     kNo * kNo * kNv * kNv,
                                                     kNo * kNo * kNo * kNv,
                                                     kNo * kNv * kNv * kNv};
  for (int i = 0; i < RANKMUX_JHHHP; ++i)
    tensors.Write(static_cast<rankmux_tensor>(i), std::vector<double>(lengths.at(i), i));
  tensors.Seal();
  return tensors;
}

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_SUPPORT_ENDLESS_TENSORS_H_
