rockspec_format = "3.0"
package = "mpilua"
version = "dev-1"

-- `luarocks make` builds the checkout and ignores this. docs/installing.md shows how to name a
-- repository here.
source = { url = "git+file:///path/to/mpilua" }

description = {
  summary = "A Lua-scriptable collectives runtime",
  detailed = [[
MPI collectives on any Lua value, with Lua functions as operators: the module mpilua and an
interpreter of the same name. Building needs CMake and an MPI.]],
  maintainer = "mpilua maintainers",
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }

build = {
  type = "cmake",
  variables = {
    CMAKE_BUILD_TYPE = "Release",
    CMAKE_INSTALL_PREFIX = "$(PREFIX)",
    LUA_INCLUDE_DIR = "$(LUA_INCDIR)",
    MPILUA_ROCK = "ON",
  },
}
