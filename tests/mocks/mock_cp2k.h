#ifndef RANKMUX_TESTS_MOCKS_MOCK_CP2K_H_
#define RANKMUX_TESTS_MOCKS_MOCK_CP2K_H_

#include "client/cp2k/grid/abi.h"

using rankmux::cp2k::BasisSet;
using rankmux::cp2k::Buffer;

extern "C" {
void grid_library_init();
rankmux::cp2k::SetConfig grid_library_set_config;
rankmux::cp2k::Collocate grid_collocate_task_list;
rankmux::cp2k::Integrate grid_integrate_task_list;
rankmux::cp2k::CreateBuffer offload_create_buffer;
rankmux::cp2k::FreeBuffer offload_free_buffer;
rankmux::cp2k::CreateList grid_cpu_create_task_list;
rankmux::cp2k::FreeList grid_cpu_free_task_list;
rankmux::cp2k::Collocate grid_cpu_collocate_task_list;
rankmux::cp2k::Integrate grid_cpu_integrate_task_list;
}

#endif  // RANKMUX_TESTS_MOCKS_MOCK_CP2K_H_
