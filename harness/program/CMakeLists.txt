# What a program links, ahead of libc, to be measured by `stwlab run`.
add_library(stwlab_program SHARED
  jumps.cc keys.cc openmp.cc start.cc stdio.cc thread_names.cc waits.cc)
set_target_properties(stwlab_program PROPERTIES
  OUTPUT_NAME stwlab-program
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  INSTALL_RPATH "$ORIGIN")
target_compile_options(stwlab_program PRIVATE -fno-semantic-interposition -fno-plt)
target_link_libraries(stwlab_program PRIVATE stwlab_requests stwlab_strict)
target_link_options(stwlab_program PRIVATE
  -Wl,-z,now "-Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/library.map")
set_target_properties(stwlab_records stwlab_requests PROPERTIES POSITION_INDEPENDENT_CODE ON)
install(TARGETS stwlab_program LIBRARY DESTINATION lib)
