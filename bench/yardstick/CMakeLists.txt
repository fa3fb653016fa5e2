find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(twin twin.cc)
target_link_libraries(twin PRIVATE runtime_operations stwlab_strict)

# The stwlab command compiles this workload. The target, which nothing needs, lets the linter and
# editors find its flags.
add_library(yardstick_loops OBJECT EXCLUDE_FROM_ALL loops.cc)
target_link_libraries(yardstick_loops PRIVATE stwlab_strict stwlab::entry)

add_library(yardstick_tables STATIC heap_rows.cc rows.cc stop_rows.cc tables.cc verdict.cc)
target_link_libraries(yardstick_tables PUBLIC stwlab_lab PRIVATE stwlab_strict)

add_executable(yardstick contestants.cc main.cc)
target_link_libraries(yardstick PRIVATE
  yardstick_tables CLI11::CLI11 nlohmann_json::nlohmann_json stwlab_strict)
set_property(SOURCE contestants.cc PROPERTY COMPILE_DEFINITIONS
  "STWLAB_COMMAND=\"$<TARGET_FILE:stwlab>\""
  "STWLAB_TWIN=\"$<TARGET_FILE:twin>\""
  "STWLAB_NATIVE_PEER=\"$<TARGET_FILE:native_peer>\""
  "STWLAB_YARDSTICK_SOURCES=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
# These only wait for other processes, and this way compile much sooner.
target_compile_options(yardstick_tables PRIVATE -O0)
target_compile_options(yardstick PRIVATE -O0)

add_dependencies(yardstick stwlab twin native_peer)
foreach(name calls spin memmove channels alloc syscalls trees window gcbench splay survivors)
  add_dependencies(yardstick workload_${name}_patch)
endforeach()
foreach(name spin chunks memmove)
  add_dependencies(yardstick workload_${name}_entry workload_${name}_loop workload_${name}_hotspot)
endforeach()
add_dependencies(yardstick workload_calls_entry)
