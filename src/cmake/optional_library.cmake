# optional_library(TARGET NAME FOR purpose HEADER file NAMES library... DEBIAN package CONDA package)
#
# A library that TARGET loads when a job first needs it (base/library.h), so that no other job pays
# for it. Where the header and one of the libraries are found, TARGET gets the header, and
# MPILUA_<NAME> is the path to load. -D<NAME>_LIBRARY=OFF builds without it.
include(${CMAKE_CURRENT_LIST_DIR}/forward_headers.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/how_to_get.cmake)

function(optional_library target name)
  cmake_parse_arguments(PARSE_ARGV 2 its "" "FOR;HEADER;DEBIAN;CONDA" NAMES)
  string(TOUPPER "${${name}_LIBRARY}" choice)
  if(choice MATCHES "^(OFF|NO|N|FALSE|0)$")
    message(STATUS "Building without ${name}, as asked")
    return()
  endif()
  find_path(${name}_INCLUDE_DIR ${its_HEADER} PATH_SUFFIXES ${its_NAMES})
  find_library(${name}_LIBRARY NAMES ${its_NAMES})
  set(cause "${its_HEADER} or its library was not found")
  if(EXISTS "${${name}_INCLUDE_DIR}/${its_HEADER}" AND ${name}_LIBRARY)
    # The file that was found is a link for builders, which a machine that only runs jobs may lack.
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${name}_LIBRARY} OUTPUT_VARIABLE headers)
    if(headers MATCHES "SONAME +([^ \n]+)")
      get_filename_component(folder ${${name}_LIBRARY} DIRECTORY)
      target_compile_definitions(${target} PRIVATE MPILUA_${name}="${folder}/${CMAKE_MATCH_1}")
      forward_headers(${target} PRIVATE ${${name}_INCLUDE_DIR} ${its_HEADER})
      message(STATUS "${name}: ${${name}_LIBRARY}")
      return()
    endif()
    set(cause "${${name}_LIBRARY} is not a shared library")
  endif()
  how_to_get(advice ${its_DEBIAN} ${its_CONDA})
  message(STATUS "Building without ${name}, which is for ${its_FOR}: ${cause}\n${advice}")
endfunction()
