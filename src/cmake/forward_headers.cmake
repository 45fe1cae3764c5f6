# forward_headers(TARGET SCOPE FOLDER HEADER...): gives TARGET those headers of FOLDER and no others,
# through files of one #include each. The whole folder of a conda environment would also bring its
# mpi.h, lua.h or iconv.h, which need not belong to the libraries that are linked.
function(forward_headers target scope folder)
  set(forwards ${PROJECT_BINARY_DIR}/include/${target})
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${forwards}/${header} CONTENT "#include \"@folder@/@header@\"\n" @ONLY)
  endforeach()
  target_include_directories(${target} SYSTEM ${scope} ${forwards})
endfunction()
