target_sources(stwlab_core PRIVATE declarations.cc workload_run.cc)

find_path(STWLAB_RAPIDJSON_DIR rapidjson/reader.h REQUIRED)

# The result file, which the runner and the command both read and write.
add_library(stwlab_results STATIC read_json.cc request.cc write_json.cc)
target_include_directories(stwlab_results SYSTEM PRIVATE "${STWLAB_RAPIDJSON_DIR}")
target_link_libraries(stwlab_results PUBLIC stwlab_core PRIVATE stwlab_strict)

add_executable(stwlab_runner exit.cc main.cc)
set_target_properties(stwlab_runner PROPERTIES
  OUTPUT_NAME runner
  RUNTIME_OUTPUT_DIRECTORY "${STWLAB_SUPPORT_DIR}"
  INSTALL_RPATH "$ORIGIN/..")
target_link_libraries(stwlab_runner PRIVATE stwlab_results stwlab_strict ${CMAKE_DL_LIBS})
target_link_options(stwlab_runner PRIVATE -Wl,-z,now)
install(TARGETS stwlab_runner RUNTIME DESTINATION lib/stwlab)
