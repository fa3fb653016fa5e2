find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Threads REQUIRED)
find_library(STWLAB_XXHASH xxhash REQUIRED)

add_library(stwlab_lab STATIC
  analysis/comparison.cc analysis/dataset.cc analysis/identity.cc analysis/places.cc
  analysis/series.cc analysis/statistics.cc analysis/utilisation.cc
  commands/compare.cc commands/doctor.cc commands/list.cc commands/presenter.cc commands/report.cc
  commands/run.cc commands/show.cc commands/sweep.cc
  measure/machine.cc measure/measure.cc measure/progress.cc measure/store.cc
  output/advice.cc output/caveats.cc output/exports.cc output/hgrm.cc output/holdouts.cc
  output/scene.cc output/summary.cc output/trace.cc
  plan/cache.cc plan/compile.cc plan/experiment.cc plan/matrix.cc plan/modules.cc plan/plan.cc
  plan/sweep_file.cc
  report/distributions.cc report/figures.cc report/page.cc report/plot.cc report/poll_cost.cc
  report/rankings.cc report/stops.cc report/sweeps.cc
  support/files.cc support/process.cc support/table.cc support/text.cc support/units.cc)
target_link_libraries(stwlab_lab
  PUBLIC stwlab_results fmt::fmt
  PRIVATE stwlab_strict tomlplusplus::tomlplusplus Threads::Threads "${STWLAB_XXHASH}")
set_source_files_properties(main.cc measure/machine.cc PROPERTIES
  COMPILE_DEFINITIONS "STWLAB_VERSION=\"${PROJECT_VERSION}\"")

add_executable(stwlab main.cc)
set_target_properties(stwlab PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
  INSTALL_RPATH "$ORIGIN/../lib")
target_link_libraries(stwlab PRIVATE stwlab_lab stwlab_strict CLI11::CLI11)
add_dependencies(stwlab stwlab_runner stwlab_toolchain)
add_custom_command(TARGET stwlab POST_BUILD VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E create_symlink bin/stwlab "${PROJECT_BINARY_DIR}/stwlab")
install(TARGETS stwlab RUNTIME DESTINATION bin)
