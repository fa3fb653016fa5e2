find_package(rapidcheck REQUIRED)

# What depends on how a goroutine is stopped runs under every policy.
stwlab_add_runtime_test(gc_safety_test SOURCES roots_test.cc signal_test.cc stress_test.cc)
stwlab_add_runtime_test(gc_heap_test INSTRUMENTATIONS entry LIBRARIES rapidcheck
  SOURCES allocation_test.cc boehm_test.cc concurrent_test.cc model_test.cc pacing_test.cc
          off_heap_test.cc pointer_test.cc)

stwlab_add_runtime_test(gc_memory_test INSTRUMENTATIONS entry
  SOURCES footprint_test.cc gc_api_test.cc stack_test.cc)
add_library(finalizer_user MODULE finalizer_user.cc)
target_link_libraries(finalizer_user PRIVATE PkgConfig::BOEHM)
add_dependencies(gc_memory_test_entry finalizer_user)
target_compile_definitions(gc_memory_test_entry PRIVATE
  STWLAB_FINALIZER_USER="$<TARGET_FILE:finalizer_user>")
