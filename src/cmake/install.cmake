# What `cmake --install` puts where. No installed file names the prefix, so the tree can be moved.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Libraries; Lua looks in lib/lua/5.4 on most systems")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS mpilua RUNTIME)
install(FILES src/mpilua.h TYPE INCLUDE)
install(FILES docs/mpilua.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY lua/mpilua/types DESTINATION ${CMAKE_INSTALL_DATADIR}/lua/5.4/mpilua)
install(DIRECTORY docs examples TYPE DOC PATTERN mpilua.1 EXCLUDE PATTERN build* EXCLUDE)

# LuaRocks moves all that is in lib to its folder of modules, where a C library has no place.
if(MPILUA_ROCK)
  install(TARGETS module LIBRARY DESTINATION lib NAMELINK_SKIP)
  install(CODE [[
    set(folder "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib")
    file(RENAME "${folder}/$<TARGET_FILE_NAME:module>" "${folder}/mpilua.so")]])
  return()
endif()

set(staging ${PROJECT_BINARY_DIR}/package)
file(MAKE_DIRECTORY ${staging})

install(TARGETS module LIBRARY)
get_target_property(abi_version module SOVERSION)
file(CREATE_LINK ../../libmpilua.so.${abi_version} ${staging}/mpilua.so SYMBOLIC)
install(FILES ${staging}/mpilua.so DESTINATION ${CMAKE_INSTALL_LIBDIR}/lua/5.4)

# The library works only with the MPI and the Lua that it was built with, so both package files name
# those, and search for nothing.
set(outside_includes ${LUA_INCLUDE_DIR} ${MPI_C_INCLUDE_DIRS})
find_mpi_sibling(mpi_compiler "${MPI_C_COMPILER}" mpicc mpicc)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mpilua)
configure_package_config_file(src/cmake/mpilua-config.cmake.in ${staging}/mpilua-config.cmake
  INSTALL_DESTINATION ${cmake_folder}
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(${staging}/mpilua-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${staging}/mpilua-config.cmake ${staging}/mpilua-config-version.cmake
        DESTINATION ${cmake_folder})

function(write_pkg_config path)
  set(here ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH to_prefix ${here} ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH to_includes ${here} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(TRANSFORM outside_includes PREPEND -I)
  string(JOIN " " compile_flags ${outside_includes} ${MPI_C_COMPILE_OPTIONS})
  string(JOIN " " link_flags ${LUA_LIBRARIES} ${MPI_C_LINK_FLAGS} ${MPI_C_LIBRARIES})
  configure_file(src/cmake/mpilua.pc.in ${path} @ONLY)
endfunction()
write_pkg_config(${staging}/mpilua.pc)
install(FILES ${staging}/mpilua.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

include(src/cmake/debian.cmake)
