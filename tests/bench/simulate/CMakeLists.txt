# What smpirun loads, once for each rank. The layers that use MPI are compiled anew, against
# SimGrid's MPI and its clock. The rest comes from LAYERS, the archive of an ordinary build.
cmake_minimum_required(VERSION 3.18)
project(simulated LANGUAGES C)

find_package(Lua 5.4 EXACT REQUIRED)
find_path(SMPI_INCLUDE_DIR smpi_helpers.h PATH_SUFFIXES smpi REQUIRED)
find_library(SIMGRID_LIBRARY simgrid REQUIRED)

get_filename_component(src ../../../src ABSOLUTE)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${src}/core/*.c ${src}/binding/*.c)
add_library(simulated MODULE host.c missing.c polling.c ${sources})
target_include_directories(simulated PRIVATE ${src} ${SMPI_INCLUDE_DIR} ${LUA_INCLUDE_DIR})
target_compile_definitions(simulated PRIVATE _GNU_SOURCE= SMPI_NO_OVERRIDE_MALLOC
                           MPILUA_VERSION="simulated" MPILUA_SONAME="simulated")
target_compile_options(simulated PRIVATE -std=c11 -O1 -include smpi_helpers.h)
# -Bsymbolic binds calls to the MPI functions that are defined here, not to SimGrid's.
target_link_options(simulated PRIVATE -s LINKER:-Bsymbolic,-z,defs)
target_link_libraries(simulated PRIVATE ${LAYERS} ${SIMGRID_LIBRARY} ${LUA_LIBRARIES} m
                      ${CMAKE_DL_LIBS})
