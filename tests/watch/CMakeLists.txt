# The program that the tests watch: as it is, without symbols, and with a Boehm of its own.
add_library(watch_client_code OBJECT client.cc)
target_link_libraries(watch_client_code PRIVATE stwlab_strict)
target_include_directories(watch_client_code PRIVATE ${BOEHM_INCLUDE_DIRS})
target_compile_options(watch_client_code PRIVATE -g)
find_library(STWLAB_STATIC_BOEHM libgc.a HINTS ${BOEHM_LIBRARY_DIRS})

function(stwlab_add_watch_client name)
  add_executable(watch_${name} $<TARGET_OBJECTS:watch_client_code>)
  set_target_properties(watch_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(watch_${name} PRIVATE ${ARGN})
  add_dependencies(watch_tests watch_${name})
endfunction()

add_executable(watch_tests blame_test.cc command_test.cc ../lab/command.cc)
target_link_libraries(watch_tests PRIVATE stwlab_lab stwlab_strict GTest::gtest_main)
target_compile_definitions(watch_tests PRIVATE
  "STWLAB_COMMAND=\"$<TARGET_FILE:stwlab>\"" "STWLAB_TEST_DATA=\"${CMAKE_CURRENT_BINARY_DIR}\"")
target_compile_options(watch_tests PRIVATE -O0)
add_dependencies(watch_tests stwlab)
add_dependencies(stwlab_tests watch_tests)
# They run alone, or the OS would rightly get the blame for their holdouts.
gtest_discover_tests(watch_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                     PROPERTIES TIMEOUT 180 RUN_SERIAL ON)

stwlab_add_watch_client(client PkgConfig::BOEHM)
stwlab_add_watch_client(stripped PkgConfig::BOEHM -s)
if(STWLAB_STATIC_BOEHM)
  stwlab_add_watch_client(self_contained "${STWLAB_STATIC_BOEHM}")
endif()
