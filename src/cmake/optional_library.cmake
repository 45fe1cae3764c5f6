# optional_library(TARGET NAME HEADER LIBRARY...): a library that TARGET loads when a job first
# needs it (base/library.h), so that no other job pays for it. Where the header and one of the
# libraries are found, TARGET gets the header, and MPILUA_<NAME> is the path to load.
function(optional_library target name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN})
  find_library(${name}_LIBRARY NAMES ${ARGN})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(STATUS "Building without ${name}: ${header} or its library was not found")
    return()
  endif()
  # The file that was found is a link for builders, which a machine that only runs jobs may lack.
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${name}_LIBRARY} OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^ \n]+)")
    message(STATUS "Building without ${name}: ${${name}_LIBRARY} is not a shared library")
    return()
  endif()
  get_filename_component(folder ${${name}_LIBRARY} DIRECTORY)
  target_include_directories(${target} SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
  target_compile_definitions(${target} PRIVATE MPILUA_${name}="${folder}/${CMAKE_MATCH_1}")
endfunction()
