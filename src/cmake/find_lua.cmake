# Finds Lua 5.4, with headers and a library that belong together. CMake alone looks for each by
# itself, and where two Luas are installed it can pair one's headers with the other's library.
# Here one of the two is chosen, and the other is looked for only in the same installation.
include(${CMAKE_CURRENT_LIST_DIR}/how_to_get.cmake)

# Forgets both, so that the next run looks again.
function(refuse_lua)
  unset(LUA_INCLUDE_DIR CACHE)
  unset(LUA_LIBRARY CACHE)
  how_to_get(advice liblua5.4-dev lua=5.4)
  message(FATAL_ERROR ${ARGN} " Set LUA_DIR in the environment to the folder that Lua 5.4 is "
          "installed in, or pass both -DLUA_INCLUDE_DIR and -DLUA_LIBRARY. Or install it.\n"
          "${advice}")
endfunction()

# The folder above the last `include`, or the last `lib`; in Lua's source tree there is neither.
function(find_lua_prefix result folder part)
  string(REGEX REPLACE "^(.*)/${part}(/.*)?$" "\\1/" prefix "${folder}")
  set(${result} "${prefix}" PARENT_SCOPE)
endfunction()

# Every Lua library holds its release as text, in lua_ident.
function(check_lua_release library)
  if(NOT EXISTS "${library}" OR IS_DIRECTORY "${library}")
    refuse_lua("There is no library ${library}.")
  endif()
  file(STRINGS "${library}" ident REGEX "LuaVersion: Lua [0-9]" LIMIT_COUNT 1)
  if(ident MATCHES "LuaVersion: Lua ([0-9.]+)" AND NOT CMAKE_MATCH_1 STREQUAL LUA_VERSION_STRING)
    refuse_lua("The headers in ${LUA_INCLUDE_DIR} are of Lua ${LUA_VERSION_STRING}, but "
               "${library} is Lua ${CMAKE_MATCH_1}.")
  endif()
endfunction()

# Giving the two a type makes relative paths absolute.
set(LUA_INCLUDE_DIR LUA_INCLUDE_DIR-NOTFOUND CACHE PATH "The folder of lua.h")
set(LUA_LIBRARY LUA_LIBRARY-NOTFOUND CACHE FILEPATH "Lua's library")

set(lua_names lua5.4 lua54 lua-5.4 lua.5.4 lua)
if(LUA_LIBRARY AND NOT LUA_INCLUDE_DIR)
  get_filename_component(lua_folder "${LUA_LIBRARY}" DIRECTORY)
  get_filename_component(lua_folder "${lua_folder}" REALPATH)
  find_lua_prefix(lua_prefix "${lua_folder}" "lib(32|64)?")
  find_path(LUA_INCLUDE_DIR lua.h PATHS "${lua_prefix}/include" "${lua_prefix}"
            PATH_SUFFIXES ${lua_names} NO_DEFAULT_PATH)
  if(NOT LUA_INCLUDE_DIR)
    refuse_lua("No lua.h is installed with ${LUA_LIBRARY}.")
  endif()
endif()

# FindLua passes over headers of another version, even ones that were named.
set(chosen_lua_headers "${LUA_INCLUDE_DIR}")
set(chosen_lua_library "${LUA_LIBRARY}")
find_package(Lua 5.4 EXACT QUIET)
if(chosen_lua_headers AND NOT chosen_lua_headers STREQUAL LUA_INCLUDE_DIR)
  refuse_lua("There are no headers of Lua 5.4 in ${chosen_lua_headers}.")
elseif(NOT LUA_INCLUDE_DIR)
  refuse_lua("The headers of Lua 5.4 were not found.")
endif()
if(NOT chosen_lua_headers AND NOT "$ENV{LUA_DIR}" STREQUAL "")
  get_filename_component(lua_named "$ENV{LUA_DIR}" REALPATH)
  get_filename_component(lua_found "${LUA_INCLUDE_DIR}" REALPATH)
  string(FIND "${lua_found}/" "${lua_named}/" lua_place)
  if(NOT lua_place EQUAL 0)
    message(WARNING "LUA_DIR is $ENV{LUA_DIR}, but the first headers of Lua 5.4 that were found "
                    "are in ${LUA_INCLUDE_DIR}.")
  endif()
endif()

if(NOT chosen_lua_library)
  unset(LUA_LIBRARY CACHE)
  find_lua_prefix(lua_prefix "${LUA_INCLUDE_DIR}" include)
  find_library(LUA_LIBRARY NAMES ${lua_names} PATHS "${lua_prefix}" NO_DEFAULT_PATH
               PATH_SUFFIXES lib/lua5.4 lib/${CMAKE_LIBRARY_ARCHITECTURE} lib64 lib)
  if(NOT LUA_LIBRARY)
    refuse_lua("No Lua library is installed with the headers in ${LUA_INCLUDE_DIR}.")
  endif()
endif()
check_lua_release("${LUA_LIBRARY}")
set(LUA_LIBRARIES "${LUA_LIBRARY}" -lm -ldl)
message(STATUS "Lua ${LUA_VERSION_STRING}: ${LUA_LIBRARY}, with headers in ${LUA_INCLUDE_DIR}")
