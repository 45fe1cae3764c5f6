-- comm:csv on files as people save them. Each is read by one rank, by a few, and by one a byte.
local csv = require "tests.support.csv"
local expect = require "tests.support.expect"
local launch = require "tests.support.launch"
local read = require "mpilua.csv.read"

local folder = launch.folder()
local BOM = "\xEF\xBB\xBF"
local TYPED = { city = "string", day = "integer", rain = "number" }

local function file_with(text, name)
  local path = folder .. "/" .. (name or "input.csv")
  launch.write(path, text)
  return path
end

local function rank_counts(text)
  return { 1, 3, #text < 100 and #text + 1 or 7 }
end

local function gives(expected, text, options)
  local path = file_with(text)
  for _, size in ipairs(rank_counts(text)) do
    expect.same(expected, csv.rows(size, path, options), ("%q on %d"):format(text:sub(1, 99), size))
  end
end

local function refuses(text, options, ...)
  local path, first = file_with(text), nil
  for _, size in ipairs(rank_counts(text)) do
    local message = expect.raises(function() csv.rows(size, path, options) end, ...)
    first = first or message
    assert.equal(first, message)
  end
end

describe("csv with columns", function()
  local ROWS = { { city = "Köln", day = 1, rain = 4.5 }, { city = "a;b,c", day = 20 } }

  for name, text in pairs {
    ["a clean file"] = 'city,day,rain\nKöln,1,4.5\n"a;b,c",20,\n',
    ["Excel's UTF-8"] = BOM .. 'city,day,rain\r\nKöln,1,4.5\r\n"a;b,c",20,\r\n',
    ["German Excel's"] = 'city;day;rain\r\nKöln;1;4,5\r\n"a;b,c";20;\r\n;;\r\n',
    ["CR line ends"] = 'city,day,rain\rKöln,1,4.5\r"a;b,c",20,',
    ["tabs"] = "city\tday\train\nKöln\t1\t4.5\na;b,c\t20\t\n",
    ["bars, and other columns"] = "rain|x|day|city\n4.5|\xE9|1|Köln\n||20|a;b,c\n",
    ["pandas' index"] = ',city,day,rain\n0,Köln,1.0,4.5\n1,"a;b,c",20.0,\n',
    ["R's"] = '"","city","day","rain"\n"1","Köln",1,4.5\n"2","a;b,c",2e+01,\n',
    ["a sep= line"] = "sep=:\r\ncity:day:rain\r\nKöln:1:4.5\r\na;b,c:20:\r\n",
    ["title rows"] = '"Rain" by day; 5"\n\ncity,,\ncity,day,rain\nKöln,1,4.5\n"a;b,c",20,\n',
    ["other letter case"] = ' CITY ,Day,"rAIN "\nKöln,1,4.5\n"a;b,c",20,\n',
    ["spaces after commas"] = 'day, city, rain\n1, Köln , 4.5\n20,  "a;b,c" , \n',
    ["blank rows"] = '\n,,\ncity,day,rain\n\n \nKöln,1,4.5\n,, ,,\n"a;b,c",20,\n\n\n',
    ["trailing separators"] = 'city,day,rain,\nKöln,1,4.5,\n"a;b,c",20,,\n',
    ["them in the rows alone"] = 'city,day,rain\n\nKöln,1,4.5,\n"a;b,c",20,,\n',
    ["them in the header alone"] = 'city,day,rain,,\nKöln,1,4.5\n"a;b,c",20,\n',
  } do
    it("reads " .. name, function() gives(ROWS, text, { columns = TYPED }) end)
  end

  it("settles the header of each file, and gives the path and the offset", function()
    local paths = { file_with("a,b\n1,2\n", "one"), file_with("", "none"),
      file_with(BOM .. "Title\r\nB;A\r\n4;3\r\n6;5", "two"), file_with("\n\n", "blank"),
      file_with(launch.shell("gzip", { stdin = "x\nb|a\n8|7\n" }).stdout, "three") }
    for size = 1, 70 do
      local found = {}
      csv.each(size, paths, { columns = { a = "integer", b = "integer" } }, function(row, path, at)
        found[#found + 1] = ("%s:%d:%d%d"):format(path:match("%w+$"), at, row.a, row.b)
      end)
      assert.equal("one:4:12 two:15:34 two:20:56 three:6:78", table.concat(found, " "))
    end
  end)

  it("knows letter case beyond ASCII, and prefers the exact name", function()
    gives({ { ["größe"] = 1, ["город"] = 2 } }, "GRÖSSE,Город\n1,2",
      { columns = { ["größe"] = "integer", ["город"] = "integer" } })
    gives({ { t = 2, T = 1 } }, "T,t\n1,2", { columns = { t = "integer", T = "integer" } })
    refuses("Rain,RAIN\n1,2", { columns = { rain = "number" } }, "columns 1 and 2 are both")
    refuses("t,x\n1,2", { columns = { t = "number", T = "number" } }, "are the same column")
  end)

  it("names a missing column and the closest line", function()
    refuses("Report\ncity;day;Regen\nOslo;1;2", { columns = TYPED }, "input.csv', line 2",
      'no header has the column "rain"', '"city", "day", "Regen"')
    refuses('"a","b"\n"1","2"\n', { columns = TYPED }, "line 1", "no header has")
    refuses("city:day:rain\n", { columns = TYPED }, "give separator")
    refuses("Gr\xF6\xDFe,b\n", { columns = { ["Größe"] = "number" } }, "option encoding")
    refuses(("x\n"):rep(1000) .. "city,day,rain", { columns = TYPED }, "no header has")
  end)

  it("gives nil for the spellings of no value", function()
    gives({ {}, { city = "", day = 1 } }, "city,day,rain\nNA,NA, n/a \n,1,",
      { columns = TYPED, missing = { "NA", "n/a" } })
    refuses("city,day,rain\nNA,1,NA", { columns = TYPED }, 'line 2, column "rain": "NA"', "missing")
  end)

  it("converts the encoding, and asks for it", function()
    local rows, columns = { { ["Straße"] = 'Kö"ln €' } }, { ["Straße"] = "string" }
    for _, encoding in ipairs { "CP1252", "UTF-16", "GB18030" } do
      -- In GB18030, the second byte of 東 is a bar.
      local text = launch.shell("iconv -c -f UTF8 -t " .. encoding,
        { stdin = 'x|STRAßE\r\n東|"Kö""ln €"' }).stdout
      gives(rows, text, { columns = columns, encoding = encoding })
    end
    refuses("a,b\nx,y\nK\xF6ln,z", nil, 'line 3, column "a"', "not valid UTF-8", "option encoding")
    refuses("a,b\n\x81,z", { encoding = "CP1252" }, "line 2", "not valid CP1252")
    refuses("\xFF\xFEa\0", nil, 'encoding = "UTF-16"')
    for _, bad in ipairs { "\x80", "\xC0\x80", "\xE2\x82", "\xED\xA0\x80", "\xF4\x90\x80\x80" } do
      refuses("a,b\nx," .. bad, nil, "not valid UTF-8")
    end
  end)
end)

describe("csv's numbers", function()
  local function case(kind, separator, text, options)
    options = options or {}
    options.columns = { n = kind }
    return ('x%sn\n0%s"%s"'):format(separator, separator, text), options
  end
  local function reads(value, ...) gives({ { n = value } }, case(...)) end
  local function refused(words, ...)
    local text, options = case(...)
    refuses(text, options, 'line 2, column "n"', words)
  end

  it("are floats, correctly rounded", function()
    for text, value in pairs { ["4"] = 4.0, [" -.5 "] = -0.5, ["+5."] = 5.0, ["-0"] = -0.0,
      ["1.5E-3"] = 1.5e-3, ["1.234"] = 1.234, ["-Inf"] = -math.huge, NaN = 0 / 0,
      ["9007199254740993"] = 2.0 ^ 53, ["5e-324"] = 5e-324, ["1e-999999999999"] = 0.0 } do
      reads(value, "number", ",", text)
    end
    math.randomseed(1)
    local lines, rows = { "n" }, {}
    for i = 1, 3000 do
      lines[i + 1] = ("%." .. math.random(0, 19) .. (i % 2 == 0 and "e" or "f"))
        :format((math.random() - 0.5) * 10.0 ^ math.random(-25, 25))
      rows[i] = { n = tonumber(lines[i + 1] .. (lines[i + 1]:find("[.e]") and "" or ".0")) }
    end
    gives(rows, table.concat(lines, "\n"), { columns = { n = "number" } })
    for _, text in ipairs { "0x10", "1e", ".", "-", "1 2", "1.2.3", "4 mm", ("1"):rep(2000) } do
      refused("is not a number", "number", ",", text)
    end
    refused("out of range", "number", ",", "1e309")
  end)

  it("are integers, exactly", function()
    for text, value in pairs { ["007"] = 7, ["9223372036854775807"] = math.maxinteger,
      ["-9223372036854775808"] = math.mininteger, ["9007199254740993.0"] = (1 << 53) + 1,
      ["1e+05"] = 100000, ["1.50e1"] = 15, ["0e999"] = 0, ["1E3"] = 1000,
      ["1.25e+14"] = 125000000000000, ["2.000"] = 2 } do
      reads(value, "integer", ",", text)
    end
    refused("out of range", "integer", ",", "9223372036854775808")
    refused("out of range", "integer", ",", "1e19")
    refused("not a whole number", "integer", ",", "4.0000000000000000001")
    refused("not a whole number", "integer", ",", "5e-9")
    for _, text in ipairs { "1.23457E+11", "1E+11", "4E+15", "1.2345678901234568e+16" } do
      refused("digits are lost", "integer", ",", text)
    end
    refused("is not an integer", "integer", ",", "nan")
  end)

  it("are never guessed at", function()
    for _, text in ipairs { "1,234", "1.234", "-100.000", "1.234,5", "1 234" } do
      refused("decimal and thousands", "number", ";", text)
    end
    for separator in (";\t|"):gmatch(".") do
      refused("decimal and thousands", "integer", separator, "2.000")
      reads(2, "integer", separator, "2.0")
    end
    refuses("n\n2.000", { columns = { n = "integer" } }, "decimal and thousands")
    refused("decimal and thousands", "number", ",", "1,234")
    refused("decimal and thousands", "number", "\t", "1,5")
    refused("decimal and thousands", "number", ";", "1.5", { decimal = "," })
    for text, value in pairs { ["0,123"] = 0.123, ["1234.567"] = 1234.567, ["1,2345"] = 1.2345 } do
      reads(value, "number", ";", text)
    end
  end)

  it("follow decimal and thousands", function()
    reads(1.234, "number", ";", "1,234", { decimal = "," })
    reads(1.234, "number", ";", "1.234", { decimal = "." })
    reads(1234.5, "number", ";", "1.234,5", { thousands = "." })
    reads(-1234567, "integer", ",", "-1,234,567", { thousands = "," })
    reads(1234567, "integer", ",", "12,34,567", { thousands = "," })
    reads(1234.5, "number", ";", "1\xA0234,5", { thousands = "\u{A0}", encoding = "latin1" })
    for _, text in ipairs { "1,5", "1,23", "0,123", "1234,567", "1,2345", "1,234,", "1.234,567" } do
      refused("decimal and thousands", "number", ",", text, { thousands = "," })
    end
  end)
end)

describe("csv without columns", function()
  it("gives strings by the names in the first row", function()
    gives({ { a = " 1", ["b,c"] = 'x\r\n"y"', d = '5" pipe' } },
      '\n;;\na;"b,c";d ;\n 1;"x\r\n""y""";5" pipe;\n')
    gives({ { [""] = "0", a = "" } }, ",a\n0,")
    gives({ { a = "x,y" }, { a = "" } }, 'a\n"x,y"\n\n""\n')
    gives({ { a = "x;y" } }, "a\nx;y", { separator = "," })
    gives({}, "a,b\n")
  end)

  it("gives lists with header = false", function()
    gives({ { "a", " b", "" }, { "1", "2", "3" } }, "sep=;\na; b;\n\n1;2;3", { header = false })
    gives({ { "a", "", "b" } }, 'a "" b', { header = false, separator = " " })
  end)

  it("does not take a title for the header, or guess the separator", function()
    refuses("a,b;c\n1,2;3", nil, "line 1", "several separators", "option separator")
    refuses("Report\na;b\n", nil, "line 2", "title rows")
    refuses("Report;;\na;b;c\n", nil, "line 2, column 2", "title rows")
    refuses("Report, 2025\na,b,c\n", nil, "line 2", "3 fields, not 2", "title rows")
    refuses("a,b,a\n1,2,3", nil, 'columns 1 and 3 are both called "a"')
  end)
end)

describe("a broken csv file", function()
  it("is refused with the line, counted past quoted line breaks and CRLF", function()
    local start = 'a,b\r\n"1\r\n\r\n",2\r\n\r\n'
    refuses(start .. "3\r\n4,5", nil, "input.csv', line 6: the row has 1 field, not 2")
    refuses(start .. "3,4,\r\n", nil, "line 6: the row has 3 fields, not 2")
    refuses(start .. '"3\n","4\r\n5,6\r\n', nil, 'line 7, column "b"', "never closed")
    refuses(start .. '"3,4\n5,"6"\n7,"8"\n', nil, 'line 6, column "a"', "after its closing quote")
    refuses('a,"b\n1,2\n', nil, "line 1, column 2", "never closed")
    refuses('"a"b,c\n1,2\n', { columns = { c = "string" } }, "line 1, column 1", "closing quote")
    refuses('a,"b" x,c\n1,2,3\n', { columns = { c = "string" } }, "line 1, column 2", "closing")
  end)

  it("does not pass an unquoted separator off as a trailing one", function()
    refuses("a,b,c\n1,5,x,\n2,y,z\n", nil, "line 3")
    refuses("a,b,\n1,2\n1,5,2\n", { columns = { a = "integer", b = "integer" } }, "line 3")
    refuses("a,b\n1,2,\n1,5,2\n", { columns = { a = "integer", b = "integer" } }, "line 3")
  end)

  it("names R's row names as a cause of longer rows", function()
    refuses('"a"\t"b"\r\n"1"\t4\t5\r\n', { columns = { a = "integer" } }, "row.names = FALSE")
  end)

  it("gives the ranks after a stray quote no rows, rather than wrong ones", function()
    local path = file_with('a,b\n"1"x,2\n' .. ('"3,4\n5",6\n'):rep(9))
    local plans = { read.plan(0, 2, path), read.plan(1, 2, path) }
    assert.is_nil(read.rows(plans[2], plans[1].effect)())
  end)

  it("names the damage to a compressed file, not the text that it makes", function()
    local text = "n\n" .. ("12345\n"):rep(9000)
    local function gzip(plain) return launch.shell("gzip", { stdin = plain }).stdout end
    local damaged = gzip((text:gsub("3", "?", 1))):sub(1, -9) .. gzip(text):sub(-8)
    refuses(damaged, { columns = { n = "integer" } }, "cut or damaged gzip file")
  end)

  it("is refused once a row passes the limits", function()
    local path = file_with('a,b\n1,"')
    local file <close> = assert(io.open(path, "r+b"))
    assert(file:seek("set", 1 << 36) and file:write("\n") and file:flush())
    expect.raises(function() csv.rows(1, path) end, 'line 2, column "b"', "limit of 64 MiB")
    assert(file:seek("set") and file:write("a b c ") and file:flush())
    expect.raises(function() csv.rows(1, path, { columns = TYPED }) end, "line 1", "64 MiB")
    expect.raises(function() csv.rows(1, file_with("a,b\n" .. (","):rep(1 << 20))) end, "1,048,576")
  end)
end)

describe("csv's options", function()
  it("are checked", function()
    for words, options in pairs {
      ['unknown option "sep"'] = { sep = ";" },
      ["must map names"] = { columns = { "a" } },
      ['"string", "number" or "integer"'] = { columns = { a = "float" } },
      ["columns must"] = { columns = {} },
      ["needs a header"] = { columns = { a = "string" }, header = false },
      ["one ASCII character"] = { separator = "::" },
      ["no quote"] = { separator = '"' },
      ["decimal must be"] = { decimal = ";" },
      ["must differ"] = { decimal = ",", thousands = "," },
      ["thousands must be"] = { thousands = "" },
      ["list of strings"] = { missing = "NA" },
      ["iconv knows"] = { encoding = "none" },
    } do
      refuses("a", options, words)
    end
  end)
end)
