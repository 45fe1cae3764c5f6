-- Turns what was typed into a statement for all ranks. Only rank 0 parses.
local ranks = require "mpilua.prompt.ranks"
local sources = require "mpilua.prompt.sources"

---@class (exact) mpilua.PromptStatement
---@field typed? string all of the text, commands included
---@field code? string the Lua in it, or in the file
---@field source? string the chunk to run for that, which is known to compile
---@field is_expression? boolean
---@field path? string of the file
---@field number? integer in the log
---@field ranks? table<integer, true> those that run it, if not all
---@field timed? boolean
---@field lab? "check"|"verify"|"tree" the results are the arguments of that command
---@field advice? string what to say if that fails, as a comma seems to be missing
---@field reload? string a module to load again instead
---@field declares_local? boolean
---@field help? string a topic to explain instead, or ""
---@field edit? string what to edit instead, or ""
---@field save? string a file to save the log in instead
---@field quit? boolean
---@field succeeded? boolean this and the next are known once it has run
---@field sets_result? boolean

---@class mpilua.PromptParser
---@field size integer the number of ranks
---@field last_file? string

---Gives a statement; or a complaint, and whether more lines could mend it; or, if blank, nothing.
---@alias mpilua.PromptParse fun(parser: mpilua.PromptParser, text: string):
---  mpilua.PromptStatement?, string?, boolean?

-- A tail call would drop the frame whose line an error is to name.
local RETURN = "local _no_tail_call <close> = nil return "

local LONGEST_OPERATOR = 4000 -- bytes, in the search for a missing comma

local STATEMENT_WORDS = {}
for word in ("break do for goto if local repeat return while"):gmatch("%a+") do
  STATEMENT_WORDS[word] = true
end

local function is_unfinished(complaint, text)
  if complaint:find("unfinished string near <eof>$") then return text:find("\\z?%s*$") ~= nil end
  return complaint:find("<eof>$") ~= nil
end

local function compile(text, is_expression)
  local source = is_expression and RETURN .. text or text
  local chunk, complaint = load(source, "=stdin", "t")
  if chunk then return { source = source, code = text, is_expression = is_expression } end
  return nil, complaint, is_unfinished(complaint, text)
end

-- Which reading's complaint will make sense to the user?
local function was_meant_as_statement(text, complaint_as_expression)
  return STATEMENT_WORDS[text:match("^%s*([%w_]*)")] or text:find("^%s*function%s+[%a_]")
    or complaint_as_expression:find("<eof> expected")
end

---@type mpilua.PromptParse
local function parse_lua(_, text)
  if not text:find("%S") then return nil end
  local expression, complaint, unfinished = compile(text, true)
  if expression then return expression end
  local statement, statement_complaint, statement_unfinished = compile(text, false)
  if statement then
    statement.declares_local = text:find("^%s*local%f[^%w_]") ~= nil
    return statement
  elseif statement_unfinished or not unfinished and was_meant_as_statement(text, complaint) then
    return nil, statement_complaint, statement_unfinished
  end
  return nil, complaint, unfinished
end

---@type table<string, mpilua.PromptParse>
local commands = {}

---@type mpilua.PromptParse
local function parse(parser, text)
  local name, rest = text:match("^%s*:(%a[%w_]*)[ \t]*(.*)$")
  if not name then return parse_lua(parser, text) end
  if not commands[name] then return nil, ("there is no command :%s; try :help"):format(name) end
  return commands[name](parser, rest)
end

-- For a command that changes how another statement runs.
local function parse_inner(parser, text, usage, field, value)
  local statement, complaint, unfinished = parse(parser, text)
  if complaint then return nil, complaint, unfinished end
  if not (statement and statement.source) or statement[field] then return nil, usage end
  statement[field] = value
  return statement
end

function commands.on(parser, text)
  local usage = "usage: :on RANKS statement"
  local word, rest = text:gsub("^%d[%d,%-%s]*", function(head)
    return (head:gsub(",%s+", ","))
  end):match("^(%S+)(.*)$")
  if not word then return nil, usage end
  local set, complaint = ranks.parse(word, parser.size)
  if not set then return nil, complaint end
  local statement, unfinished
  statement, complaint, unfinished = parse_inner(parser, rest, usage, "ranks", set)
  if statement and statement.lab then return nil, ":" .. statement.lab .. " takes no :on" end
  return statement, complaint, unfinished
end

function commands.time(parser, text)
  return parse_inner(parser, text, "usage: :time statement", "timed", true)
end

local function file_name(text)
  local name = text:match("^(.-)%s*$")
  local home = os.getenv("HOME")
  name = select(2, name:match("^([\"'])(.*)%1$")) or name
  return home and name:find("^~/") and home .. name:sub(2) or name
end

-- Rank 0 reads the file, so that every rank runs the same text even while an editor saves it.
function commands.load(parser, text)
  local path = text:find("%S") and file_name(text) or parser.last_file
  if not path then return nil, "usage: :load FILE" end
  local source, complaint = sources.read(path)
  if not source then return nil, complaint end
  parser.last_file = path
  local _, syntax_error = load(source, "@" .. path, "t")
  if syntax_error then return nil, syntax_error end
  return { source = source, code = source, path = path }
end

function commands.reload(_, text)
  local name = file_name(text)
  if name == "" then return nil, "usage: :reload MODULE" end
  if name:find("^mpilua%f[.\0]") then return nil, name .. " is built in" end
  local code = ("require(%q)"):format(name)
  return { source = code, code = code, reload = name }
end

function commands.edit(_, text)
  return { edit = file_name(text) }
end

function commands.save(_, text)
  if not text:find("%S") then return nil, "usage: :save FILE" end
  return { save = file_name(text) }
end

-- Is the text a list of arguments once a comma follows the operator? It may well compile without
-- one, since `op {1, 2}` is a call.
local function lacks_comma(text)
  for position in text:gmatch("()[%s{]") do
    local head, tail = text:sub(1, position - 1), text:sub(position)
    if tail:find("^%s*[%w_{]") and load("return (" .. head .. "\n)")
      and load("return " .. head .. "\n," .. tail) then
      return true
    end
    if position > LONGEST_OPERATOR then break end
  end
  return false
end

local LAB_USAGE = {
  check = "op, samples [, options]",
  verify = "op, { of =, expect =, data = }",
  tree = "op, values [, call [, options]]",
}
for name, arguments in pairs(LAB_USAGE) do
  commands[name] = function(_, text)
    local usage = ("usage: :%s %s"):format(name, arguments)
    if not text:find("%S") then return nil, usage end
    local statement, complaint, unfinished = compile(text, true)
    local advice = not unfinished and lacks_comma(text)
      and "a comma is missing after the operator; " .. usage or nil
    if not statement then return nil, advice or complaint, unfinished end
    statement.lab, statement.advice = name, advice
    return statement
  end
end

function commands.help(_, text)
  return { help = text:match("^(.-)%s*$") }
end

function commands.quit()
  return { quit = true }
end

return parse
