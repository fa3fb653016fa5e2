find_package(rapidcheck REQUIRED)

set(example_collectors
  "${PROJECT_SOURCE_DIR}/examples/collector/serial.cc"
  "${PROJECT_SOURCE_DIR}/examples/collector/incremental.cc")

# What depends on how a goroutine is stopped runs under every policy. The examples are compiled in,
# as an embedding program would have them, so a suite for every collector covers them too.
stwlab_add_runtime_test(gc_safety_test SANITIZE_POLLS
  SOURCES roots_test.cc signal_test.cc stress_test.cc ${example_collectors})
stwlab_add_runtime_test(gc_heap_test INSTRUMENTATIONS entry LIBRARIES rapidcheck
  SOURCES allocation_test.cc boehm_test.cc concurrent_test.cc model_test.cc pacing_test.cc
          guest_test.cc off_heap_test.cc pointer_test.cc)

stwlab_add_runtime_test(gc_memory_test INSTRUMENTATIONS entry
  SOURCES footprint_test.cc gc_api_test.cc loaded_collector_test.cc stack_test.cc)
add_library(finalizer_user MODULE finalizer_user.cc)
target_link_libraries(finalizer_user PRIVATE PkgConfig::BOEHM)
add_dependencies(gc_memory_test_entry finalizer_user)
target_compile_definitions(gc_memory_test_entry PRIVATE
  STWLAB_FINALIZER_USER="$<TARGET_FILE:finalizer_user>"
  STWLAB_COLLECTOR_DIR="${CMAKE_CURRENT_BINARY_DIR}/collectors")

# Shared objects with no checks, as the stwlab command makes of a user's collector.
foreach(source IN LISTS example_collectors ITEMS data/forgetful.cc)
  cmake_path(GET source STEM name)
  add_library(collector_${name} MODULE "${source}")
  set_target_properties(collector_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY collectors)
  target_link_libraries(collector_${name} PRIVATE stwlab_core stwlab_strict)
  add_dependencies(gc_memory_test_entry collector_${name})
endforeach()
