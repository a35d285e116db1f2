// How the shim takes CP2K's calls. It cuts below grid_create_task_list, in place of CP2K's CPU back
// end, so `VALIDATE T` checks rankmux and `BACKEND REFERENCE` passes it by.

#ifndef RANKMUX_CLIENT_CP2K_INTERPOSE_H_
#define RANKMUX_CLIENT_CP2K_INTERPOSE_H_

#include "client/cp2k/abi.h"
#include "client/cp2k/dbm_abi.h"

namespace rankmux::cp2k {

struct Functions {
  CreateBuffer* create_buffer;
  FreeBuffer* free_buffer;
  CreateList* create_list;
  FreeList* free_list;
  Collocate* collocate;
  Integrate* integrate;
  dbm::NextTick* next_tick;
  dbm::ProcessBatch* process_batch;
};

// CP2K's own.
const Functions& Originals();

// What takes their place. CP2K calls them from one thread at a time. They pass on the buffers and
// lists that they did not make, since CP2K's functions also call each other.
CreateBuffer CreateSharedBuffer;
FreeBuffer FreeSharedBuffer;
CreateList CreateServedList;
FreeList FreeServedList;
Collocate CollocateServedList;
Integrate IntegrateServedList;

// The same for DBM, whose batches come from many threads.
dbm::NextTick NextServedTick;
dbm::ProcessBatch ProcessServedBatch;

// What those two need besides.
struct DbmHost {
  dbm::Layout layout;
  dbm::AllocatePromised* allocate_promised;
  int (*num_threads)();  // Null without OpenMP.
  bool offloads_all;
};
const DbmHost& Dbm();

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_INTERPOSE_H_
