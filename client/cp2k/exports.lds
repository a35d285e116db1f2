{
  global: dbm_*; grid_cpu_*; grid_library_init; offload_*; __wrap_*;
  local: *;
};
