-- Turns what was typed into a statement for all ranks. Only rank 0 parses.
local ranks = require "mpilua.prompt.ranks"

---@class (exact) mpilua.PromptStatement
---@field source? string Lua code that is known to compile
---@field chunk_name? string
---@field ranks? table<integer, true> those that run it, if not all
---@field timed? boolean
---@field lab? "check"|"tree" the results are the arguments of that command
---@field declares_local? boolean
---@field help? string a topic to explain instead, or ""
---@field quit? boolean

---@class (exact) mpilua.PromptParser
---@field size integer the number of ranks
---@field last_file? string

---Gives a statement; or a complaint, and whether more lines could mend it; or, if blank, nothing.
---@alias mpilua.PromptParse fun(parser: mpilua.PromptParser, text: string):
---  mpilua.PromptStatement?, string?, boolean?

-- A tail call would drop the frame whose line an error is to name.
local RETURN = "local _no_tail_call <close> = nil return "

local STATEMENT_WORDS = {}
for word in ("break do for goto if local repeat return while"):gmatch("%a+") do
  STATEMENT_WORDS[word] = true
end

local function is_unfinished(complaint, text)
  if complaint:find("unfinished string near <eof>$") then return text:find("\\z?%s*$") ~= nil end
  return complaint:find("<eof>$") ~= nil
end

local function compile(source, text, chunk_name)
  local chunk, complaint = load(source, chunk_name or "=stdin", "t")
  if chunk then return { source = source, chunk_name = chunk_name or "=stdin" } end
  return nil, complaint, text and is_unfinished(complaint, text)
end

-- Which reading's complaint will make sense to the user?
local function was_meant_as_statement(text, complaint_as_expression)
  return STATEMENT_WORDS[text:match("^%s*([%w_]*)")] or text:find("^%s*function%s+[%a_]")
    or complaint_as_expression:find("<eof> expected")
end

---@type mpilua.PromptParse
local function parse_lua(_, text)
  if not text:find("%S") then return nil end
  local expression, complaint, unfinished = compile(RETURN .. text, text)
  if expression then return expression end
  local statement, statement_complaint, statement_unfinished = compile(text, text)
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

local function read_file(path)
  local file <close>, complaint = io.open(path, "rb")
  if not file then return nil, "cannot open " .. complaint end
  local text, cause = file:read("a")
  if not text then return nil, ("cannot read %s: %s"):format(path, cause) end
  return (text:gsub("^\u{FEFF}", ""):gsub("^#[^\n]*", ""))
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
  local source, complaint = read_file(path)
  if not source then return nil, complaint end
  parser.last_file = path
  return compile(source, nil, "@" .. path)
end

local LAB_USAGE = { check = "op, samples [, options]", tree = "op, values [, call [, options]]" }
for name, usage in pairs(LAB_USAGE) do
  commands[name] = function(_, text)
    if not text:find("%S") then return nil, ("usage: :%s %s"):format(name, usage) end
    local statement, complaint, unfinished = compile(RETURN .. text, text)
    if statement then statement.lab = name end
    return statement, complaint, unfinished
  end
end

function commands.help(_, text)
  return { help = text:match("^(.-)%s*$") }
end

function commands.quit()
  return { quit = true }
end

return parse
