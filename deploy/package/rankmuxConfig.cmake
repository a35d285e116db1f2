# find_package(rankmux) defines these targets:
#
#   rankmux::rankmux   the client library, for C and C++
#   rankmux::grpc      the same interface over gRPC
#   rankmux::fortran   the Fortran module, built by the project's compiler if it enables Fortran

if(TARGET rankmux::rankmux)
  return()
endif()

get_filename_component(rankmux_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(rankmux::rankmux SHARED IMPORTED)
set_target_properties(rankmux::rankmux PROPERTIES
  IMPORTED_LOCATION "${rankmux_PREFIX}/lib/librankmux.so.1"
  INTERFACE_INCLUDE_DIRECTORIES "${rankmux_PREFIX}/include")

# The bundled gRPC needs the bundled C++ library, which may be newer than the system's.
add_library(rankmux::grpc SHARED IMPORTED)
set_target_properties(rankmux::grpc PROPERTIES
  IMPORTED_LOCATION "${rankmux_PREFIX}/lib/librankmux_grpc.so.1"
  INTERFACE_INCLUDE_DIRECTORIES "${rankmux_PREFIX}/include"
  INTERFACE_LINK_LIBRARIES "${rankmux_PREFIX}/lib/rankmux/libstdc++.so.6")

if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET rankmux_fortran)
  add_library(rankmux_fortran STATIC EXCLUDE_FROM_ALL "${rankmux_PREFIX}/include/rankmux/rankmux.f90")
  set_target_properties(rankmux_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/rankmux_modules"
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(rankmux_fortran PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/rankmux_modules")
  target_link_libraries(rankmux_fortran PUBLIC rankmux::rankmux)
  add_library(rankmux::fortran ALIAS rankmux_fortran)
endif()
