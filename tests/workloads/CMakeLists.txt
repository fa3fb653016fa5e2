# Not instrumented itself: it loads whichever build of a workload the policy needs.
add_executable(workloads_test verdict_test.cc workloads_test.cc)
list(JOIN STWLAB_WORKLOAD_BUILDS "," builds)
target_compile_definitions(workloads_test PRIVATE
  STWLAB_MODULES="${STWLAB_SUPPORT_DIR}/workloads" STWLAB_TEST_BUILDS="${builds}")
target_link_libraries(workloads_test PRIVATE stwlab_test_support stwlab_strict ${CMAKE_DL_LIBS})
add_dependencies(workloads_test stwlab_workloads)
stwlab_discover_runtime_tests(workloads_test)
