#ifndef RANKMUX_CLIENT_CALLS_SPARSE_H_
#define RANKMUX_CLIENT_CALLS_SPARSE_H_

#include "client/core/channel.h"
#include "rankmux/rankmux.h"

namespace rankmux::client {

// Makes `message` a SparseMultiply with all of `desc` but its arrays.
rankmux_v1_SparseMultiply* EncodeSparseOptions(const rankmux_sparse_desc& desc, Message& message);

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CALLS_SPARSE_H_
