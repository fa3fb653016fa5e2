find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(lab_tests ${sources})
target_link_libraries(lab_tests PRIVATE
  stwlab_lab stwlab_strict GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_definitions(lab_tests PRIVATE
  "STWLAB_COMMAND=\"$<TARGET_FILE:stwlab>\""
  "STWLAB_SHARED_CACHE=\"${CMAKE_CURRENT_BINARY_DIR}/cache\""
  "STWLAB_TEST_DATA=\"${CMAKE_CURRENT_SOURCE_DIR}/data\"")
# Little here takes time but the command itself, and this way it compiles much sooner.
target_compile_options(lab_tests PRIVATE -O0)
set_source_files_properties(sampling_test.cc PROPERTIES COMPILE_OPTIONS -O2)
add_dependencies(lab_tests stwlab workload_calls workload_chunks workload_idle workload_spin)
add_dependencies(stwlab_tests lab_tests)
set(options NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 180)
gtest_discover_tests(lab_tests TEST_FILTER "-RealBlame.*" ${options})
# These run alone, or the OS would rightly get the blame for their holdouts.
gtest_discover_tests(lab_tests TEST_FILTER "RealBlame.*" ${options} RUN_SERIAL ON)
