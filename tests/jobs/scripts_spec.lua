local launch = require "tests.support.launch"

local function bash(library, script, files)
  files = files or {}
  files.main = ("set -euo pipefail\nlogs=$PWD jobs=2 time_limit=1\nsource %s\n%s"):format(
    launch.quote(launch.root .. "/scripts/lib/" .. library), script)
  return launch.shell("bash main", { cwd = launch.folder(files) })
end

describe("the check of layers", function()
  local function check(includes)
    local files = {}
    for path, header in pairs(includes) do
      files["src/" .. path] = ('#include "%s"\n'):format(header)
    end
    return bash("layers.sh", "check_layers src", files)
  end

  it("accepts includes that point down, and the parts of the encoder", function()
    assert.same({ status = 0, stdout = "", stderr = "" }, check {
      ["host/a.c"] = "core/comm/b.h", ["core/comm/b.c"] = "core/comm/b.h",
      ["codec/encoder.c"] = "codec/encoder_x.h", ["codec/encoder_x.c"] = "codec/encoder.h",
    })
  end)

  for complaint, includes in pairs {
    ["core/comm/a.c must not include core/coll/b.h"] = { ["core/comm/a.c"] = "core/coll/b.h" },
    ["codec/a.c must not include core/comm/b.h"] = { ["codec/a.c"] = "core/comm/b.h" },
    ["other/a.c is in no layer"] = { ["other/a.c"] = "base/b.h" },
    ["form a cycle"] = { ["base/a.c"] = "base/b.h", ["base/b.h"] = "base/a.h" },
  } do
    it("says: " .. complaint, function()
      local result = check(includes)
      assert.equal(1, result.status)
      assert.matches(complaint, result.stdout, 1, true)
    end)
  end
end)

describe("installing packages", function()
  local PROGRAMS = {
    -- Installing makes a program of that name. The one package to download holds a Lua module.
    ["apt-get"] = [[
      for word; do
        case $word in
          good*) echo "given $word" >&2; : >"bin/$word"; chmod +x "bin/$word" ;;
          download) : >module.deb ;;
        esac
      done]],
    ["apt-cache"] = "echo lua-dkjson",
    ["dpkg-deb"] = "mkdir -p usr/share/lua/5.4; echo 'return 1' >usr/share/lua/5.4/dkjson.lua",
    sudo = '[ "$1" = -n ] || exec "$@"',
    refusing_sudo = "echo 'not in the sudoers file' >&2; exit 1",
    conda = [[
      echo "$*" >>calls; mkdir -p "$4/bin" "$4/conda-meta"; folder=$4/bin; shift 7
      for name; do
        case $name in
          lua=5.4) ln -sf "$LUA" "$folder/lua" ;;
          luarocks) cp spare/luarocks "$folder" ;;
          *) : >"$folder/$name"; chmod +x "$folder/$name" ;;
        esac
      done]],
    luarocks = [[
      echo "$7 $8" >>calls; mkdir -p "$6/share/lua/5.4"
      echo 'return 1' >"$6/share/lua/5.4/$8.lua"]],
  }

  -- As a user who is not root, with stand-ins for the programs named and no real package manager.
  local function as_user(programs, script)
    local files = { ["bin/present"] = "", ["bin/id"] = "#!/bin/sh\necho users" }
    for name, text in pairs(PROGRAMS) do files["spare/" .. name] = "#!/bin/sh\n" .. text end
    return bash("packages.sh", ([[
      chmod +x bin/* spare/*
      for name in %s; do cp "spare/$name" "bin/${name#refusing_}"; done
      ln -s $(type -P env chmod cp grep ln mkdir mktemp rm sort cat) bin/
      export LUA=$(command -v lua5.4) LUA_PATH=none LUA_CPATH=none PATH=$PWD/bin
      unset MAMBA_EXE CONDA_EXE LUA_PATH_5_4
      is_root() { false; }
      %s]]):format(programs, script), files)
  end

  local function need(packages, with_apt)
    return as_user(with_apt and "sudo apt-get conda" or "sudo", "need_packages " .. packages)
  end

  it("does nothing if nothing is missing", function()
    assert.same({ status = 0, stdout = "", stderr = "" }, need("present", true))
  end)

  it("names and installs only what is missing", function()
    local result = need("good1 present good2", true)
    assert.same({ 0, "" }, { result.status, result.stdout })
    assert.matches("^main: installing good1 good2 with .*\ngiven good1\ngiven good2\n$",
      result.stderr)
  end)

  it("fails if installing did not help", function()
    local result = need("good bad", true)
    assert.equal(1, result.status)
    assert.matches("not usable: bad\n$", result.stderr)
  end)

  it("names the packages where there is no apt-get", function()
    local result = need("good1 present good2", false)
    assert.equal(1, result.status)
    assert.matches("Debian packages: good1 good2\n$", result.stderr)
  end)

  it("says how to do without root where sudo refuses", function()
    local result = as_user("apt-get refusing_sudo", "need_packages good")
    assert.equal(1, result.status)
    assert.matches("micromamba or conda .* apt%-get install good\n$", result.stderr)
  end)

  local function calls_of(programs, script)
    local result = as_user(programs, script .. "; cat calls")
    assert.equal(0, result.status, result.stderr)
    return launch.lines((result.stdout:gsub(" %-y %-p %S*/%.tools/", " ")
      :gsub(" %-%-override%-channels %-c conda%-forge", ":")))
  end

  it("takes only what is missing from conda-forge where sudo refuses, and only once", function()
    assert.same({ "create env: make xz", "install env: zstd" },
      calls_of("apt-get refusing_sudo conda",
        "need_packages xz-utils present make; need_packages make zstd; need_packages zstd"))
  end)

  it("takes Lua modules from Debian's packages, or else from LuaRocks", function()
    assert.same({ "create env: lua=5.4" },
      calls_of("conda apt-get apt-cache dpkg-deb", "need_packages lua-dkjson"))
    assert.same({ "create env: lua=5.4", "create luarocks: luarocks", "install dkjson" },
      calls_of("conda", "need_packages lua-dkjson"))
  end)

  it("names a package that it cannot get without root", function()
    local result = as_user("conda", "need_packages make good")
    assert.same({ 1, "main: please install good, or have root do it\n" },
      { result.status, result.stderr })
  end)
end)

describe("adding up test programs", function()
  local PASSING = "echo '2 successes / 0 failures / 0 errors / 0 pending : 1 seconds'"

  local function total(...)
    local lines = {}
    for i, command in ipairs { ... } do lines[i] = "start_run t sh -c " .. launch.quote(command) end
    local result = bash("runs.sh", table.concat(lines, "\n") .. "\nfinish_runs")
    return { result.status, result.stdout:match("([^\n]*)\n$") }
  end

  it("counts busted's tests, and cmocka's once however many ranks print them", function()
    assert.same({ 0, "6 passed, 0 failed" }, total(PASSING, PASSING,
      [[printf '[       OK ] %s\n' one two one two]]))
    assert.same({ 1, "1 passed, 4 failed, 3 skipped" }, total(
      "echo '1 success / 1 failure / 2 errors / 3 pending : 1 seconds'; exit 1",
      [[printf '[  FAILED  ] %s\n' one '1 test(s), listed below:' one; exit 1]]))
  end)

  it("fails a program that crashes after its report, hangs, or reports nothing", function()
    assert.same({ 1, "2 passed, 1 failed" }, total(PASSING .. "; exit 23"))
    assert.same({ 1, "2 passed, 1 failed" }, total(PASSING, "exec sleep 30"))
    assert.same({ 1, "2 passed, 1 failed" }, total(PASSING, "true"))
  end)

  it("fails if no test ran", function()
    assert.same({ 1, "0 passed, 0 failed" }, total())
  end)
end)
