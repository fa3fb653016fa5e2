cmake_minimum_required(VERSION 3.22)
project(stwlab VERSION 0.1.0 LANGUAGES CXX ASM
        DESCRIPTION "A testbed for garbage-collector stop-the-world pauses")

include(cmake/Platform.cmake)
include(cmake/Settings.cmake)
include(cmake/Instrument.cmake)

# The runtime, the collectors and the harness. Each folder adds its own sources.
add_library(stwlab_core SHARED)
set_target_properties(stwlab_core PROPERTIES
  OUTPUT_NAME stwlab
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  LINK_DEPENDS "${PROJECT_SOURCE_DIR}/cmake/library.map")
target_include_directories(stwlab_core PUBLIC "$<BUILD_INTERFACE:${STWLAB_INCLUDE_DIRS}>")
target_compile_features(stwlab_core PUBLIC cxx_std_20)
target_compile_options(stwlab_core PRIVATE -fno-semantic-interposition -fno-plt)
if(NOT PROJECT_IS_TOP_LEVEL)
  # Whatever the embedding project's build type, the pauses are those of an optimised runtime.
  target_compile_options(stwlab_core PRIVATE -O2)
endif()
target_link_libraries(stwlab_core PRIVATE stwlab_strict)
target_link_options(stwlab_core PRIVATE
  -Wl,-z,now -Wl,-Bsymbolic-functions
  # Our own calls of these must reach the allocator that the rest of the process uses.
  -Wl,--export-dynamic-symbol=free -Wl,--export-dynamic-symbol=realloc
  "-Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/library.map")

add_subdirectory(runtime/plugin)
include(cmake/QuickBuild.cmake)  # After the plug-in, which is the same in every build.
add_subdirectory(runtime)
add_subdirectory(gc)
add_subdirectory(harness)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(records)
  add_subdirectory(harness/runner)
  add_subdirectory(harness/program)
  add_subdirectory(workloads)
  add_subdirectory(watch)
  add_subdirectory(lab)
  include(cmake/Install.cmake)
else()
  # A project that embeds the runtime needs the harness, but no command and no built-in workload.
  install(TARGETS stwlab_core)
endif()

if(STWLAB_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(STWLAB_BENCHMARKS)
  add_subdirectory(bench)
endif()
