find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Threads REQUIRED)
find_library(STWLAB_XXHASH xxhash REQUIRED)

# The command carries the style and the script of its report.
file(READ report/page.css page_style)
file(READ report/stop_browser.js stop_browser_script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.css report/stop_browser.js)
configure_file(report/assets.cc.in report_assets.cc @ONLY)

file(GLOB sources CONFIGURE_DEPENDS */*.cc)
add_library(stwlab_lab STATIC ${sources} report_assets.cc ../watch/channel.cc)
target_link_libraries(stwlab_lab
  PUBLIC stwlab_requests fmt::fmt
  PRIVATE stwlab_strict tomlplusplus::tomlplusplus Threads::Threads "${STWLAB_XXHASH}"
          PkgConfig::LIBDW)
set_source_files_properties(main.cc measure/machine.cc PROPERTIES
  COMPILE_DEFINITIONS "STWLAB_VERSION=\"${PROJECT_VERSION}\"")

add_executable(stwlab main.cc)
set_target_properties(stwlab PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
  INSTALL_RPATH "$ORIGIN/../lib")
target_link_libraries(stwlab PRIVATE stwlab_lab stwlab_strict CLI11::CLI11)
add_dependencies(stwlab stwlab_program stwlab_runner stwlab_toolchain stwlab_watch)
add_custom_command(TARGET stwlab POST_BUILD VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E create_symlink bin/stwlab "${PROJECT_BINARY_DIR}/stwlab")
install(TARGETS stwlab RUNTIME DESTINATION bin)
