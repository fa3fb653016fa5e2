add_executable(program_tests cost_test.cc file_test.cc project_test.cc program_test.cc ../lab/command.cc)
target_link_libraries(program_tests PRIVATE stwlab_lab stwlab_strict GTest::gtest_main)
target_compile_definitions(program_tests PRIVATE
  "STWLAB_COMMAND=\"$<TARGET_FILE:stwlab>\""
  "STWLAB_TEST_DATA=\"${CMAKE_CURRENT_SOURCE_DIR}/data\"")
target_compile_options(program_tests PRIVATE -O0)
add_dependencies(program_tests stwlab workload_idle)
add_dependencies(stwlab_tests program_tests)
# They run alone, or the OS would rightly get the blame for their holdouts.
gtest_discover_tests(program_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                     PROPERTIES TIMEOUT 180 RUN_SERIAL ON)
