# Writes the Lua modules under ROOT into the C file OUTPUT, so that no rank searches a file system
# for them. Type definitions hold no code and are left out.
file(GLOB_RECURSE paths RELATIVE ${ROOT} ${ROOT}/mpilua/*.lua)
list(FILTER paths EXCLUDE REGEX "^mpilua/types/")

set(text "#include \"binding/embedded.h\"\n")
set(entries "")
foreach(path IN LISTS paths)
  string(REGEX REPLACE "(/init)?\\.lua$" "" name ${path})
  string(REPLACE "/" "." name ${name})
  string(MAKE_C_IDENTIFIER ${name} variable)
  file(READ ${ROOT}/${path} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND text "static const unsigned char ${variable}[] = {${bytes}0};\n")
  string(APPEND entries "  {\"${name}\", ${variable}, sizeof ${variable} - 1},\n")
endforeach()
file(WRITE ${OUTPUT} "${text}const EmbeddedSource embedded_sources[] = {\n${entries}  {0}};\n")
