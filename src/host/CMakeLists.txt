add_subdirectory(../prompt prompt)

find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(mpilua ${sources})
# The layers whole and exported, because a user's C kernel finds the C API in the executable.
target_link_libraries(mpilua PRIVATE -Wl,--whole-archive layers -Wl,--no-whole-archive prompt
                      Threads::Threads)
set_target_properties(mpilua PROPERTIES ENABLE_EXPORTS ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
