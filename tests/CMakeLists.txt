find_library(CMOCKA_LIBRARY cmocka REQUIRED)

# A program for each file that matches, in the same folder of the build tree.
function(add_test_programs pattern)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${pattern})
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    get_filename_component(folder ${source} DIRECTORY)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${name} PRIVATE layers ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
  endforeach()
endfunction()

add_test_programs(unit/*_test.c ${CMOCKA_LIBRARY})
target_sources(heap_test PRIVATE ../src/host/heap.c)
target_link_libraries(input_test PRIVATE prompt util)
target_link_options(input_test PRIVATE LINKER:--wrap=read)
target_link_options(codec_memory_test PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
target_link_options(internals_test PRIVATE LINKER:--wrap=lua_createtable)
add_test_programs(unit/mpi/*_test.c ${CMOCKA_LIBRARY})
add_test_programs(support/terminal.c util)

# Set by scripts/fuzz, which also picks clang and instruments the layers.
if(MPILUA_FUZZERS)
  add_test_programs(fuzz/*_fuzzer.c -fsanitize=fuzzer)
else()
  # Compiled all the same, so that they stay in step with the code and the linter sees them.
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzzer.c)
  if(fuzzers)
    add_library(fuzzers OBJECT ${fuzzers})
    target_include_directories(fuzzers PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(fuzzers PRIVATE layers)
  endif()
endif()

# Preloaded by a spec, and not under the sanitizer, which has an allocator of its own.
if(NOT MPILUA_SANITIZE)
  add_library(failing_allocator MODULE support/failing_allocator.c)
  target_link_libraries(failing_allocator PRIVATE lua_headers)
  target_compile_options(failing_allocator PRIVATE -Wno-missing-prototypes)
  set_target_properties(failing_allocator PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
endif()

# scripts/bench compiles its own, for the machine at hand; these are for the linter.
add_library(bench_workloads OBJECT bench/compare/workloads.c bench/simulate/host.c
            bench/simulate/missing.c bench/simulate/polling.c)
target_link_libraries(bench_workloads PRIVATE layers)

# The specs build these against an installed tree; here they are for the warnings and the linter.
add_library(c_examples OBJECT ../examples/embedding/simulation.c ../examples/kernel/histogram.c)
target_link_libraries(c_examples PRIVATE layers)
