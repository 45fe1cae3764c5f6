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
  -- Stand-ins, on a PATH that has no real package manager. Installing makes a program of that name.
  local function need(packages, with_apt)
    return bash("packages.sh", ([[
      ln -s "$(command -v env)" "$(command -v chmod)" bin/
      chmod +x bin/{sudo,present} spare/*
      %s
      PATH=$PWD/bin
      need_packages %s]]):format(with_apt and "cp spare/apt-get bin/" or "", packages), {
      ["bin/present"] = "",
      ["bin/sudo"] = '#!/bin/sh\nexec "$@"',
      ["spare/apt-get"] = [[#!/bin/sh
        for word; do
          case $word in good*) echo "given $word" >&2; : >"bin/$word"; chmod +x "bin/$word" ;; esac
        done]],
    })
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
