include(cmake/forward_headers.cmake)
include(cmake/optional_library.cmake)

# Lua's headers without its library: a module gets Lua from the program that loads it.
add_library(lua_headers INTERFACE)
forward_headers(lua_headers INTERFACE ${LUA_INCLUDE_DIR} lua.h lauxlib.h lualib.h)

# A layer is a folder. It is given only the headers it may use, so a stray include does not compile.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(layer_${name} OBJECT ${sources})
  target_include_directories(layer_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(layer_${name} PRIVATE ${ARGN})
  set(layer_objects ${layer_objects} $<TARGET_OBJECTS:layer_${name}> PARENT_SCOPE)
endfunction()

add_layer(base)
add_layer(core MPI::MPI_C)
add_layer(vector lua_headers)
add_layer(array lua_headers)
add_layer(codec lua_headers)
add_layer(operator lua_headers)
add_layer(text lua_headers Iconv::Iconv)
add_layer(workflow lua_headers)
add_layer(binding lua_headers MPI::MPI_C)

optional_library(layer_text ZLIB FOR "gzip files" HEADER zlib.h NAMES z
                 DEBIAN zlib1g-dev CONDA zlib)
optional_library(layer_text LIBARCHIVE FOR "bzip2, xz and zstd files" HEADER archive.h
                 NAMES archive DEBIAN libarchive-dev CONDA libarchive)
optional_library(layer_array CBLAS FOR "matmul" HEADER cblas.h
                 NAMES openblas cblas blas DEBIAN libopenblas-dev CONDA openblas)

file(GLOB_RECURSE lua_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lua/mpilua/*.lua)
add_custom_command(
  OUTPUT embedded_sources.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/lua -DOUTPUT=embedded_sources.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/embed_lua.cmake
  DEPENDS ${lua_sources} cmake/embed_lua.cmake)
add_library(embedded_sources OBJECT ${CMAKE_CURRENT_BINARY_DIR}/embedded_sources.c)
target_include_directories(embedded_sources PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(embedded_sources PRIVATE lua_headers)
list(APPEND layer_objects $<TARGET_OBJECTS:embedded_sources>)

# All layers, for the executable and the C tests.
add_library(layers STATIC ${layer_objects})
target_include_directories(layers PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(layers PUBLIC lua_headers MPI::MPI_C ${LUA_LIBRARIES} Iconv::Iconv m
                      Threads::Threads ${CMAKE_DL_LIBS})

# One file is both the C library and, through a link, Lua's module, so a process has one copy of it.
set(abi_version 0)
set(soname libmpilua.so.${abi_version})
set_source_files_properties(binding/module.c PROPERTIES COMPILE_DEFINITIONS
                            MPILUA_SONAME="${soname}")
add_library(module SHARED ${layer_objects})
target_link_libraries(module PRIVATE MPI::MPI_C Iconv::Iconv m Threads::Threads ${CMAKE_DL_LIBS})
# The module ends MPI when the process exits, which is after Lua has unloaded it.
target_link_options(module PRIVATE LINKER:-z,nodelete)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/cmake/exports.map)
target_link_options(module PRIVATE LINKER:--version-script=${exports})
set_target_properties(module PROPERTIES OUTPUT_NAME mpilua SOVERSION ${abi_version}
                      LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_command(TARGET module POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${soname} $<TARGET_FILE_DIR:module>/mpilua.so)

add_subdirectory(host)
# The executable holds all of the library. Under the library's name, it also stands in for it when a
# kernel that links the library is loaded.
target_link_options(mpilua PRIVATE LINKER:-soname,${soname})

# Otherwise CMake leaves room for the installed path with empty entries, which make the loader look
# for libraries in the folder that a job runs in.
set_target_properties(mpilua module PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
