# Only the executable links this, so the module does not depend on libedit.
find_path(LIBEDIT_INCLUDE_DIR histedit.h REQUIRED)
find_library(LIBEDIT_LIBRARY edit REQUIRED)
find_package(Threads REQUIRED)

# :help reads the type definitions.
set(embed ${CMAKE_CURRENT_SOURCE_DIR}/../cmake/embed_lua.cmake)
file(GLOB types CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lua/mpilua/types/*.lua)
add_custom_command(
  OUTPUT embedded_types.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/lua -DOUTPUT=embedded_types.c -DTYPES=ON
          -P ${embed}
  DEPENDS ${types} ${embed})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(prompt STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded_types.c)
target_include_directories(prompt SYSTEM PRIVATE ${LIBEDIT_INCLUDE_DIR})
target_link_libraries(prompt PUBLIC launch layers PRIVATE ${LIBEDIT_LIBRARY} Threads::Threads rt)
