# Finds MPI, with a compiler and a launcher that belong together. CMake alone looks for each by its
# plain name, and where two MPIs are installed those names can lead to different ones.
include(${CMAKE_CURRENT_LIST_DIR}/how_to_get.cmake)

# Given the program `from` of some MPI, such as mpicc, finds the program `to` of the same MPI. It
# follows links for as long as they keep that name, so Debian's mpicc gives mpiexec.mpich, which
# stays right when the system's default MPI changes. The result is empty if there is none.
function(find_mpi_sibling result program from to)
  set(${result} "" PARENT_SCOPE)
  find_program(mpilua_sibling_start NAMES "${program}")
  set(path "${mpilua_sibling_start}")
  unset(mpilua_sibling_start CACHE)
  while(EXISTS "${path}")
    get_filename_component(folder "${path}" DIRECTORY)
    get_filename_component(name "${path}" NAME)
    if(name MATCHES "^(${from})(.*)$")
      if(EXISTS "${folder}/${to}${CMAKE_MATCH_2}")
        set(${result} "${folder}/${to}${CMAKE_MATCH_2}" PARENT_SCOPE)
      endif()
    endif()
    if(NOT IS_SYMLINK "${path}")
      break()
    endif()
    file(READ_SYMLINK "${path}" path)
    get_filename_component(path "${path}" ABSOLUTE BASE_DIR "${folder}")
  endwhile()
endfunction()

if(NOT MPI_C_COMPILER)
  if(CMAKE_C_COMPILER MATCHES "/mpicc[^/]*$")
    set(compiler "${CMAKE_C_COMPILER}")
  elseif(MPIEXEC_EXECUTABLE)
    find_mpi_sibling(compiler "${MPIEXEC_EXECUTABLE}" "mpiexec|mpirun" mpicc)
  endif()
  if(compiler)
    set(MPI_C_COMPILER "${compiler}" CACHE FILEPATH "MPI compiler for C")
  endif()
endif()

set(chosen_launcher "${MPIEXEC_EXECUTABLE}")
find_package(MPI 3.1 COMPONENTS C)
if(NOT MPI_FOUND)
  how_to_get(advice "mpich libmpich-dev" "mpich gcc")
  message(FATAL_ERROR "No working MPI 3.1 was found. On a cluster, load the site's: `module avail` "
                      "lists them. Or name its compiler with -DMPI_C_COMPILER. Or install one, and "
                      "use a new build folder.\n${advice}")
endif()

# CMake would keep the first MPI's libraries and launcher.
if(DEFINED MPILUA_FIRST_MPI AND NOT MPILUA_FIRST_MPI STREQUAL MPI_C_COMPILER)
  message(FATAL_ERROR "This folder was configured with ${MPILUA_FIRST_MPI}. "
                      "Use a new build folder for ${MPI_C_COMPILER}.")
endif()
set(MPILUA_FIRST_MPI "${MPI_C_COMPILER}" CACHE INTERNAL "")

if(NOT chosen_launcher)
  find_mpi_sibling(launcher "${MPI_C_COMPILER}" mpicc mpiexec)
  if(launcher)
    set_property(CACHE MPIEXEC_EXECUTABLE PROPERTY VALUE "${launcher}")
  elseif(MPIEXEC_EXECUTABLE)
    message(WARNING "There is no mpiexec beside ${MPI_C_COMPILER}, so 'mpilua -n' will use "
                    "${MPIEXEC_EXECUTABLE}. If that is another MPI's, set MPIEXEC_EXECUTABLE.")
  else()
    message(WARNING "No launcher was found, so 'mpilua -n' will look for mpiexec on the PATH. "
                    "Set MPIEXEC_EXECUTABLE to name one.")
    set_property(CACHE MPIEXEC_EXECUTABLE PROPERTY VALUE mpiexec)
  endif()
endif()
message(STATUS "MPI: ${MPI_C_COMPILER}, launched by ${MPIEXEC_EXECUTABLE}")
