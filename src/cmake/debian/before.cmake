# Run by cpack on the installed tree, before it is packed: what Debian's policy asks for.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

set(author "${CPACK_PACKAGE_CONTACT}")
if(NOT author MATCHES ">$")
  string(APPEND author " <>")
endif()
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${usr}/share/doc/mpilua/changelog
     "mpilua (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
     "  * Built from the source of version ${CPACK_PACKAGE_VERSION}.\n\n"
     " -- ${author}  ${now}\n")
run(gzip -9n ${usr}/share/doc/mpilua/changelog ${usr}/share/man/man1/mpilua.1)

configure_file(${CMAKE_CURRENT_LIST_DIR}/lintian-overrides ${usr}/share/lintian/overrides/mpilua
               COPYONLY NO_SOURCE_PERMISSIONS)

# It names the folders of one architecture, so it goes one level down, into that architecture's.
if(EXISTS ${usr}/lib/pkgconfig/mpilua.pc)
  run(dpkg-architecture --query DEB_HOST_MULTIARCH)
  file(READ ${usr}/lib/pkgconfig/mpilua.pc text)
  string(REPLACE "{pcfiledir}" "{pcfiledir}/.." text "${text}")
  file(WRITE ${usr}/lib/${output}/pkgconfig/mpilua.pc "${text}")
  file(REMOVE_RECURSE ${usr}/lib/pkgconfig)
endif()

# Whatever the builder's umask.
run(chmod -R go=u,go-w ${usr})
