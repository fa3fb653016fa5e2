# The library that `stwlab watch` preloads. It is installed with the rest of the support folder.
add_library(stwlab_watch MODULE
  channel.cc libgc.cc recorder.cc stand_ins.cc "${PROJECT_SOURCE_DIR}/runtime/platform/clock.cc")
set_target_properties(stwlab_watch PROPERTIES
  PREFIX ""
  OUTPUT_NAME stwlab-watch
  LIBRARY_OUTPUT_DIRECTORY "${STWLAB_SUPPORT_DIR}"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# It goes into other people's programs, so it needs only libc: no sanitizer, and no libstdc++.
target_include_directories(stwlab_watch PRIVATE
  "${PROJECT_SOURCE_DIR}" ${STWLAB_INCLUDE_DIRS} ${BOEHM_INCLUDE_DIRS})
target_compile_options(stwlab_watch PRIVATE ${STWLAB_WARNINGS} -fno-exceptions)
target_link_options(stwlab_watch PRIVATE
  -Wl,-z,now -Wl,--as-needed "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
