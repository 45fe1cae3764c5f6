cmake_minimum_required(VERSION 3.18)
project(mpilua VERSION 0.1.0 LANGUAGES C DESCRIPTION "A Lua-scriptable collectives runtime")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(MPILUA_ROCK "Install in the layout of a rock; the rockspec sets this" OFF)
option(MPILUA_TESTS "Build the tests" OFF)
option(MPILUA_STATIC_LUA "Link Lua into the executable, if it has a static library" ON)
option(MPILUA_WERROR "Treat compiler warnings as errors" OFF)
option(MPILUA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(src/cmake/find_mpi.cmake)
include(src/cmake/find_lua.cmake)
# Part of the C library, unless the compiler is that of a conda environment with GNU's libiconv.
find_package(Iconv REQUIRED)
find_package(Threads REQUIRED)

# Installed programs keep to the MPI and the Lua that they were built with, wherever those are.
# CMake's setting for that leaves out what lies inside the checkout.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
foreach(library IN LISTS MPI_C_LIBRARIES LUA_LIBRARY Iconv_LIBRARY)
  get_filename_component(folder ${library} DIRECTORY)
  string(FIND "${folder}" "${PROJECT_SOURCE_DIR}/" position)
  if(position EQUAL 0)
    list(APPEND CMAKE_INSTALL_RPATH ${folder})
  endif()
endforeach()

add_compile_definitions(_GNU_SOURCE MPILUA_VERSION="${PROJECT_VERSION}")
# Fused multiply-adds would make a kernel round differently from Lua, and one node from another.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -ffp-contract=off -fno-math-errno -fno-plt)
if(MPILUA_WERROR)
  add_compile_options(-Werror)
endif()
if(MPILUA_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(src)
include(src/cmake/install.cmake)

if(MPILUA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
