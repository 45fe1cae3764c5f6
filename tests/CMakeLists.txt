find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE layers ${CMOCKA_LIBRARY})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
