# Advice on installing something, given its packages in Debian and in conda-forge. The lines are
# indented, so that CMake does not wrap the commands.
function(how_to_get result debian conda)
  string(CONCAT advice
    "   With root:    apt-get install ${debian}\n"
    "   Without root: micromamba create -p ~/mpilua-deps -c conda-forge ${conda}\n"
    "                 export PATH=~/mpilua-deps/bin:$PATH CMAKE_PREFIX_PATH=~/mpilua-deps\n"
    "                 (conda does the same; to add to that folder, say install for create)")
  set(${result} "${advice}" PARENT_SCOPE)
endfunction()
