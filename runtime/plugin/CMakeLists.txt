# Loaded into the compiler, so built like it: without RTTI, and never with a sanitizer.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(stwlab_plugin MODULE ${sources})
set_target_properties(stwlab_plugin PROPERTIES
  PREFIX ""
  OUTPUT_NAME stwcheck
  LIBRARY_OUTPUT_DIRECTORY "${STWLAB_SUPPORT_DIR}")
target_include_directories(stwlab_plugin PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(stwlab_plugin SYSTEM PRIVATE "${STWLAB_GCC_PLUGIN_DIR}/include")
target_compile_options(stwlab_plugin PRIVATE ${STWLAB_WARNINGS} -fno-rtti -fno-sanitize=all)
target_link_options(stwlab_plugin PRIVATE -fno-sanitize=all)
target_compile_definitions(stwlab_plugin PRIVATE STWLAB_DEFAULT_POLL_SPACING=${STWLAB_DEFAULT_POLL_SPACING})
