file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(launch STATIC ${sources})
target_include_directories(launch PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(launch PUBLIC MPI::MPI_C PRIVATE layers)
target_compile_definitions(launch PRIVATE MPILUA_LAUNCHER="${MPIEXEC_EXECUTABLE}"
                           MPILUA_LAUNCHER_RANKS_FLAG="${MPIEXEC_NUMPROC_FLAG}")
