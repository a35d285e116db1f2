cmake_minimum_required(VERSION 3.16)
project(rankmux_examples C CXX Fortran)

find_package(rankmux 1.0 REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

add_executable(mini_app_c mini_app.c)
target_link_libraries(mini_app_c rankmux::rankmux MPI::MPI_C m)

add_executable(mini_app_cxx mini_app.cc)
target_compile_features(mini_app_cxx PRIVATE cxx_std_20)
target_compile_definitions(mini_app_cxx PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
target_link_libraries(mini_app_cxx rankmux::rankmux MPI::MPI_C)

add_executable(mini_app_fortran mini_app.f90)
target_link_libraries(mini_app_fortran rankmux::fortran)

add_executable(triples_mpi triples_mpi.c)
target_link_libraries(triples_mpi rankmux::rankmux MPI::MPI_C)
