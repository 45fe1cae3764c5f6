-- What CMake takes, refuses and advises, among installations that are only made to look real.
local launch = require "tests.support.launch"

local function header(minor, release)
  return ('#define LUA_VERSION_MAJOR "5"\n#define LUA_VERSION_MINOR "%d"\n'
    .. '#define LUA_VERSION_RELEASE "%d"\n'):format(minor, release)
end

local function library(release) return "\0$LuaVersion: Lua " .. release .. "  Copyright $\0" end

local folder = launch.folder {
  ["system/include/lua5.4/lua.h"] = header(4, 4),
  ["system/lib64/liblua5.4.so"] = library "5.4.4",
  ["newer/include/lua.h"] = header(4, 8),
  ["newer/lib/liblua.so"] = library "5.4.8",
  ["next/include/lua.h"] = header(5, 0),
  ["next/lib/liblua.so"] = library "5.5.0",
  ["headers/include/lua.h"] = header(4, 8),
  ["mixed/include/lua.h"] = header(4, 8),
  ["mixed/lib/liblua.so"] = library "5.4.4",
  ["source/src/lua.h"] = header(4, 6),
  ["source/src/liblua.a"] = library "5.4.6",
  ["cmake/FindMPI.cmake"] = "",
  ["CMakeLists.txt"] = ([[
    cmake_minimum_required(VERSION 3.18)
    project(dependencies NONE)
    set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR}/cmake)
    set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
    set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
    include("%s/src/cmake/${FILE}.cmake")
    if(COMMAND optional_library)
      optional_library(target SOME FOR "some things" HEADER some.h NAMES some
                       DEBIAN libsome-dev CONDA some)
    endif()]]):format(launch.root),
}

-- Returns the status, and the output on one line with relative paths.
local function configure(file, prefixes, options, build, lua_dir)
  local result = launch.shell(("CMAKE_PREFIX_PATH=%s cmake -B %s -DFILE=%s %s 2>&1"):format(
    prefixes:gsub("%a+", "$PWD/%0"), launch.quote(build or launch.folder()), file, options or ""),
    { cwd = folder, env = { LUA_DIR = lua_dir or false } })
  return result.status, (result.stdout:gsub(folder:gsub("%p", "%%%0") .. "/", ""):gsub("%s+", " "))
end

describe("with several Luas installed, the build", function()
  local SYSTEM = "Lua 5.4.4: system/lib64/liblua5.4.so, with headers in system/include/lua5.4"
  local NEWER = "Lua 5.4.8: newer/lib/liblua.so, with headers in newer/include"

  for _, case in ipairs {
    { "next:system", "", SYSTEM },
    { "system:newer", "", NEWER },
    { "newer", "-DLUA_INCLUDE_DIR=system/include/lua5.4", SYSTEM },
    { "newer", "-DLUA_LIBRARY=system/lib64/liblua5.4.so", SYSTEM },
    { "system", "-DLUA_INCLUDE_DIR=source/src", "Lua 5.4.6: source/src/liblua.a" },
    { "", "-DLUA_INCLUDE_DIR=headers/include -DLUA_LIBRARY=newer/lib/liblua.so", "Lua 5.4.8: " },
  } do
    it(("takes one of them, given '%s' and '%s'"):format(case[1], case[2]), function()
      local status, output = configure("find_lua", case[1], case[2])
      assert.matches(case[3], output, 1, true)
      assert.equal(0, status)
    end)
  end

  it("warns if it passes over LUA_DIR", function()
    local _, output = configure("find_lua", "system", "", nil, folder .. "/next")
    assert.matches("Warning .* LUA_DIR is next, but .* are in system/include/lua5.4", output)
    _, output = configure("find_lua", "", "", nil, folder .. "/newer")
    assert.matches(NEWER, output, 1, true)
    assert.not_matches("Warning", output)
  end)

  for _, case in ipairs {
    { "next", "", "The headers of Lua 5.4 were not found" },
    { "headers:system", "", "No Lua library is installed with the headers in headers/include" },
    { "mixed", "", "are of Lua 5.4.8, but mixed/lib/liblua.so is Lua 5.4.4" },
    { "system", "-DLUA_INCLUDE_DIR=next/include", "no headers of Lua 5.4 in next/include" },
    { "", "-DLUA_INCLUDE_DIR=newer/include -DLUA_LIBRARY=next/lib/liblua.so", "is Lua 5.5.0" },
    { "", "-DLUA_INCLUDE_DIR=newer/include -DLUA_LIBRARY=none.so", "There is no library none.so" },
  } do
    it("says: " .. case[3], function()
      local build = launch.folder()
      local status, output = configure("find_lua", case[1], case[2], build)
      assert.equal(1, status)
      assert.matches(case[3], output, 1, true)
      assert.matches("Without root: micromamba create .* conda%-forge lua=5%.4", output)
      assert.matches(NEWER, select(2, configure("find_lua", "newer", "", build)), 1, true)
    end)
  end
end)

describe("the build says how to get, without root,", function()
  it("an MPI", function()
    local status, output = configure("find_mpi", "")
    assert.equal(1, status)
    assert.matches("No working MPI .*module avail.* conda%-forge mpich", output)
  end)

  it("an optional library, and goes on", function()
    local status, output = configure("optional_library", "")
    assert.equal(0, status)
    assert.matches("without SOME, which is for some things: .* conda%-forge some", output)
  end)
end)

describe("the build leaves out an optional library", function()
  it("that is switched off, in any of CMake's words", function()
    for _, word in ipairs { "OFF", "off", "NO", "0" } do
      local _, output = configure("optional_library", "", "-DSOME_LIBRARY=" .. word)
      assert.matches("without SOME, as asked", output)
    end
  end)

  it("whose header is not in the folder named", function()
    local _, output = configure("optional_library", "",
      "-DSOME_INCLUDE_DIR=/nonexistent -DSOME_LIBRARY=" .. folder .. "/newer/lib/liblua.so")
    assert.matches("some.h or its library was not found", output, 1, true)
  end)
end)
