# `cpack` makes a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "mpilua maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Lua-scriptable collectives runtime")
set(CPACK_PACKAGE_DESCRIPTION
    "MPI collectives on any Lua value, with Lua functions as operators.
It has the interpreter mpilua, the module for Lua 5.4, and a C library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# These are loaded when first needed, which the search for dependencies cannot see.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libedit2, libarchive13, zlib1g, libopenblas0")
set(CPACK_PROJECT_CONFIG_FILE ${staging}/debian_settings.cmake)
configure_file(src/cmake/debian/settings.cmake.in ${CPACK_PROJECT_CONFIG_FILE} @ONLY)
include(CPack)
