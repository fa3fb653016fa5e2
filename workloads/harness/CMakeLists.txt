find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw)

target_sources(stwlab_core PRIVATE
  config.cc host.cc records.cc requester.cc run.cc symbolizer.cc unwinder.cc)
target_link_libraries(stwlab_core PRIVATE PkgConfig::LIBDW fmt::fmt)
