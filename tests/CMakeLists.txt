find_package(GTest REQUIRED)
include(GoogleTest)

# Stacks need lines, but no test reads a variable, and tracking those is a tenth of the compiling.
add_compile_options(-fno-var-tracking)
add_custom_target(stwlab_tests)

add_subdirectory(support)
add_subdirectory(runtime)
add_subdirectory(gc)
add_subdirectory(workloads)

# These run little or none of the runtime, so most builds that check it have nothing to add.
if(NOT STWLAB_CHECKED AND NOT STWLAB_SANITIZE)
  add_subdirectory(plugin)
  add_subdirectory(program)
  add_subdirectory(watch)
  if(STWLAB_BENCHMARKS)
    add_subdirectory(yardstick)
  endif()
endif()
if(STWLAB_TEST_COMMAND)
  add_subdirectory(lab)
endif()
