cmake_minimum_required(VERSION 3.18)
project(histogram LANGUAGES C)

find_package(mpilua 0.1 REQUIRED)

add_library(histogram MODULE histogram.c)
target_link_libraries(histogram PRIVATE mpilua::kernel)
set_target_properties(histogram PROPERTIES PREFIX "")
