# How the command asks the runner for a run.
add_library(stwlab_requests STATIC reply.cc request.cc)
target_link_libraries(stwlab_requests PUBLIC stwlab_core stwlab_records PRIVATE stwlab_strict)

add_executable(stwlab_runner exit.cc main.cc)
set_target_properties(stwlab_runner PROPERTIES
  OUTPUT_NAME runner
  RUNTIME_OUTPUT_DIRECTORY "${STWLAB_SUPPORT_DIR}"
  INSTALL_RPATH "$ORIGIN/..")
target_link_libraries(stwlab_runner PRIVATE stwlab_requests stwlab_strict ${CMAKE_DL_LIBS})
target_link_options(stwlab_runner PRIVATE -Wl,-z,now)
install(TARGETS stwlab_runner RUNTIME DESTINATION lib/stwlab)
