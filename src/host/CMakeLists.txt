add_subdirectory(../launch launch)
add_subdirectory(../prompt prompt)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(mpilua ${sources})
# Lua's API is a fifth faster without a shared library in between, and serializing is mostly calls
# of it. Whole and exported, as in stock lua, for the C modules that a script loads.
list(GET LUA_LIBRARIES 0 lua_library)
string(REGEX REPLACE "\\.so$" ".a" lua_archive ${lua_library})
if(MPILUA_STATIC_LUA AND lua_archive MATCHES "\\.a$" AND EXISTS ${lua_archive})
  check_lua_release(${lua_archive})
  target_link_libraries(mpilua PRIVATE -Wl,--whole-archive ${lua_archive} -Wl,--no-whole-archive)
endif()
# The layers whole and exported, because a user's C kernel finds the C API in the executable.
target_link_libraries(mpilua PRIVATE -Wl,--whole-archive layers -Wl,--no-whole-archive prompt
                      Threads::Threads)
set_target_properties(mpilua PROPERTIES ENABLE_EXPORTS ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
