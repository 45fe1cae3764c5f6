local launch = require "tests.support.launch"
local lfs = require "lfs"
local manual = require "tests.support.manual"

local function run_lua(text)
  launch.succeed { ranks = 4, script = text }
end

-- In a folder that looks like the checkout, with the launcher and the executable under test.
local function run_shell(text)
  local folder = launch.folder {
    ["block.sh"] = text,
    ["bin/mpirun"] = ('#!/bin/sh\nPATH=${PATH#*:}\nexec %s "$@"\n'):format(launch.launcher),
  }
  for _, name in ipairs { "README.md", "docs", "examples" } do
    assert(lfs.link(launch.root .. "/" .. name, folder .. "/" .. name, true))
  end
  local path = ("%s/bin:%s:%s"):format(folder, launch.build, os.getenv("PATH"))
  local result =
    launch.shell("chmod +x bin/mpirun && sh -e block.sh", { cwd = folder, env = { PATH = path } })
  assert(result.status == 0, result.stdout .. result.stderr)
end

local runners = { lua = run_lua, sh = run_shell }

local function heading_anchors(page)
  local anchors = {}
  for heading in launch.read(page):gmatch("\n#+ ([^\n]+)") do
    anchors[heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

for _, page in ipairs(manual.pages()) do
  describe(page, function()
    for _, block in ipairs(manual.blocks(page)) do
      if block.runner then
        it("names who runs the block at line " .. block.line, function()
          assert.is_truthy(lfs.attributes(block.runner), block.runner)
        end)
      elseif block.language ~= "text" then
        it("has a block at line " .. block.line .. " that works", function()
          assert(runners[block.language], "no way to run this kind of block")(block.text)
        end)
      end
    end

    it("links only to what exists", function()
      local prose = launch.read(page):gsub("```.-```", ""):gsub("`[^`\n]*`", "")
      for target, anchor in prose:gmatch("%]%(([^)#:]*)#?([^):]*)%)") do
        local path = target == "" and page or (page:match("^.*/") or "") .. target
        assert.is_truthy(lfs.attributes(path), path)
        assert.is_true(anchor == "" or heading_anchors(path)[anchor], path .. "#" .. anchor)
      end
    end)
  end)
end
