# Only the executable links this.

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
target_link_libraries(prompt PUBLIC lua_headers launch layers PRIVATE Threads::Threads rt)
optional_library(prompt LIBEDIT FOR "line editing at the prompt" HEADER histedit.h NAMES edit
                 DEBIAN libedit-dev CONDA libedit)
