cmake_minimum_required(VERSION 3.18)
project(simulation LANGUAGES C)

find_package(mpilua 0.1 REQUIRED)

add_executable(simulation simulation.c)
target_link_libraries(simulation PRIVATE mpilua::mpilua)
