# The prompt and -n. Only the executable links this, so the module does not depend on libedit.
find_path(LIBEDIT_INCLUDE_DIR histedit.h REQUIRED)
find_library(LIBEDIT_LIBRARY edit REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(prompt STATIC ${sources})
target_include_directories(prompt SYSTEM PRIVATE ${LIBEDIT_INCLUDE_DIR})
target_link_libraries(prompt PUBLIC layers PRIVATE ${LIBEDIT_LIBRARY})
target_compile_definitions(prompt PRIVATE MPILUA_LAUNCHER="${MPIEXEC_EXECUTABLE}"
                           MPILUA_LAUNCHER_RANKS_FLAG="${MPIEXEC_NUMPROC_FLAG}")
