-- The text of :help.
local WIDTH = 79

local COMMANDS = {
  { ":help [NAME]", "this text, or about NAME: allreduce, or your own function" },
  { ":edit [NAME or FILE]", "edit that function or file, or the last statement; run it" },
  { ":load [FILE]", "run FILE on every rank; without FILE, the last one again" },
  { ":reload MODULE", "require it again, and update its table in place" },
  { ":save FILE", "write the statements that succeeded, as a script" },
  { ":on RANKS statement", "run it only on those ranks, such as 0 or 1,3-5" },
  { ":time statement", "run it, and show the time of the slowest and fastest rank" },
  { ":check op, samples", "test whether op is associative and commutative" },
  { ":verify op, {...}", "test whether op gives the right answer; :help lab.verify" },
  { ":tree op, values", "show each step of a reduction over #values pretend ranks" },
  { ":quit", "leave, as Ctrl-D does" },
}

local OVERVIEW = [[
Each statement runs on every rank, with the globals mpi, world, ops and lab.
Results show once for each distinct value, behind the ranks that have it; the
last one is _. Ctrl-C stops a statement, and Tab completes a name.

%s

For lists of names: :help mpi, :help world, :help array, :help ops, :help lab.
]]

local help = {}

---@type string[]
help.commands = {}

local command_lines = {}
for i, command in ipairs(COMMANDS) do
  help.commands[i] = command[1]:match("^:(%a+)")
  command_lines[i] = ("%-21s%s"):format(command[1], command[2])
end

local function wrap(text, first_indent, indent)
  local lines, line = {}, nil
  for word in text:gmatch("%S+") do
    if line and #line + 1 + #word > WIDTH then
      lines[#lines + 1], line = line, indent .. word
    else
      line = line and line .. " " .. word or first_indent .. word
    end
  end
  lines[#lines + 1] = line and line .. "\n"
  return table.concat(lines, "\n")
end

local function prose(lines)
  local paragraphs = {}
  for paragraph in (table.concat(lines, "\n") .. "\n\n"):gmatch("(.-)\n\n") do
    paragraphs[#paragraphs + 1] = wrap(paragraph, "  ", "  ")
  end
  return table.concat(paragraphs)
end

local function item_text(label, item, indent)
  local text = item.text:find("%S") and " - " .. item.text or ""
  return wrap(label .. " " .. item.type .. text, indent, indent .. "    ")
end

-- The fields of a table of options or results are spelled out where its type is named.
local function fields_text(topics, class)
  if not class or class.owner then return "" end
  local texts = { fields_text(topics, topics.classes[class.parent]) }
  for i, field in ipairs(class.fields) do
    texts[i + 1] = item_text(field.name .. ":", field, "    ")
  end
  return table.concat(texts)
end

local function member_text(topics, member)
  local texts, seen = { member.heading .. "\n", prose(member.text) }, {}
  local function add(label, item)
    texts[#texts + 1] = item_text(label, item, "  ")
    for name in item.type:gmatch("mpilua[%w_.]+") do
      if not seen[name] then texts[#texts + 1] = fields_text(topics, topics.classes[name]) end
      seen[name] = true
    end
  end
  for _, item in ipairs(member.params) do add(item.name .. ":", item) end
  for _, item in ipairs(member.returns) do add("returns", item) end
  return table.concat(texts)
end

local function select_members(topics, wanted)
  local found = {}
  for _, member in ipairs(topics.members) do found[#found + 1] = wanted(member) or nil end
  return found
end

-- Of a class such as "mpilua.Comm", or of an owner of members such as "comm" or "ops".
local function owner_text(topics, word)
  local class = topics.classes[word]
  for name, candidate in pairs(topics.classes) do
    if candidate.owner == word:lower() or name == "mpilua." .. word then class = candidate end
  end
  local owner = class and class.owner or word
  local names = select_members(topics, function(member)
    return member.owner == owner and member.name
  end)
  if not class and #names == 0 then return nil end
  return owner .. "\n" .. prose(class and class.text or {}) .. fields_text(topics, class)
    .. wrap(#names > 0 and "Members: " .. table.concat(names, ", ") or "", "  ", "  ")
end

-- What stands before the name is a hint: it may be any variable of the user's.
local function member_texts(topics, name)
  local owner, last = name:match("([%w_]+)[.:]([%w_]+)$")
  local function texts(any_owner)
    return select_members(topics, function(member)
      return member.name == (last or name) and (any_owner or member.owner == owner:lower())
        and member_text(topics, member)
    end)
  end
  local exact = owner and texts(false)
  return exact and #exact > 0 and exact or texts(true)
end

local function suggestions(topics, name)
  local part = name:match("([^.:]*)$"):lower()
  local similar = select_members(topics, function(member)
    return #part > 1 and member.name:lower():find(part, 1, true)
      and member.heading:match("^.-[.:][%w_]+")
  end)
  local advice = #similar > 0 and " Similar: " .. table.concat(similar, ", ") or ""
  return wrap(("There is no help on '%s'.%s"):format(name, advice), "", "  ")
end

---@param topics mpilua.PromptTopics
---@param name string "" for the overview
---@return string
function help.text(topics, name)
  if name == "" then return OVERVIEW:format(table.concat(command_lines, "\n")) end
  local known_as = name:gsub("%(%)$", ""):gsub("%f[%w_]world([.:])", "comm%1")
  local texts = member_texts(topics, known_as)
  texts[#texts + 1] = owner_text(topics, name == "world" and "comm" or known_as)
  for i, command in ipairs(help.commands) do
    if name:match("^:?(.*)$") == command then table.insert(texts, 1, command_lines[i] .. "\n") end
  end
  return #texts > 0 and table.concat(texts, "\n") or suggestions(topics, name)
end

return help
