// Hands the tensors of a case to a daemon.

#ifndef RANKMUX_TESTS_SUPPORT_LOADED_CASE_H_
#define RANKMUX_TESTS_SUPPORT_LOADED_CASE_H_

#include <array>

#include "rankmux/client.h"
#include "tests/support/triples_case.h"

namespace rankmux::testing {

inline constexpr std::array kNames = {"ei",    "ea",    "Tph",   "Tpphh", "Vpphh",
                                      "Vhhhp", "Vppph", "Jhhhp", "Jppph"};

inline Tensors Unsealed(const Client& client, const TriplesCase& job, uint64_t device_bytes = 0,
                        int left_out = -1) {
  Tensors tensors = client.CreateTensors({.no = job.json["no"],
                                          .nv = job.json["nv"],
                                          .is_complex = job.is_complex(),
                                          .with_ct = job.with_ct(),
                                          .device_bytes = device_bytes});
  for (int i = 0; i < (job.with_ct() ? RANKMUX_NUM_TENSORS : RANKMUX_JHHHP); ++i) {
    if (i != left_out)
      tensors.Write(static_cast<rankmux_tensor>(i), ReadDoubles(job.File(kNames.at(i))));
  }
  return tensors;
}

inline Tensors Sealed(const Client& client, const TriplesCase& job, uint64_t device_bytes = 0) {
  Tensors tensors = Unsealed(client, job, device_bytes);
  tensors.Seal();
  return tensors;
}

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_SUPPORT_LOADED_CASE_H_
