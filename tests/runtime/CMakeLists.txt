stwlab_add_runtime_test(scheduler_test INSTRUMENTATIONS entry
  SOURCES scheduler_test.cc channel_test.cc sync_test.cc net_test.cc failure_test.cc)
stwlab_add_runtime_test(preemption_test
  SOURCES preemption_test.cc ordinary_code_test.cc instrument_test.cc)
stwlab_add_runtime_test(torture_test SANITIZE_POLLS SOURCES torture_test.cc)

add_library(foreign_library SHARED foreign_library.cc)
target_link_libraries(foreign_library PRIVATE stwlab_strict)
stwlab_add_runtime_test(waiting_test INSTRUMENTATIONS entry LIBRARIES foreign_library gomp
  SOURCES foreign_lock_test.cc deadlock_test.cc thread_tie_test.cc crash_test.cc)
set_source_files_properties(thread_tie_test.cc PROPERTIES COMPILE_OPTIONS -fopenmp)
set_target_properties(waiting_test_entry PROPERTIES STWLAB_ALLOW_THREAD_LOCAL ON)
stwlab_add_runtime_test(process_test INSTRUMENTATIONS entry page hotspot patch LIBRARIES foreign_library
  SOURCES fork_test.cc signal_handler_test.cc)
stwlab_add_runtime_test(patch_test INSTRUMENTATIONS patch SOURCES patch_test.cc)

# The examples are compiled with the checks here, as a project that embeds the runtime has them.
stwlab_add_runtime_test(own_policy_test INSTRUMENTATIONS entry SOURCES own_policy_test.cc
  ../../examples/policy/patient.cc ../../examples/policy/learning.cc)

add_executable(structures_test run_queue_test.cc pool_test.cc timer_heap_test.cc)
target_link_libraries(structures_test PRIVATE stwlab_core stwlab_strict GTest::gtest_main)
stwlab_discover_runtime_tests(structures_test)
