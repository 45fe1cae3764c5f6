local TEXTS = {
  'a,b,c\nx,1.5,2\n"y,""z""\n",-2e3,\n5" pipe,inf,1e+05\n',
  '\xEF\xBB\xBFsep=;\r\nTitle;;\r\nA;B;C;\r\nK\xC3\xB6ln;1.234,5;NA;\r\n;;;\r\n',
  'a, b, c\r"x" , 1, 2\r',
  'a\0,\0b\0\n\0"\0x\0"\0,\0y\0',
}

for index, text in ipairs(TEXTS) do
  for choice = 0, 7 do
    local file <close> = assert(io.open(("%s/%d-%d.csv"):format(arg[1], index, choice), "wb"))
    assert(file:write(string.char(choice, index + choice), text))
  end
end
