find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
target_sources(stwlab_core PRIVATE ${sources})
target_link_libraries(stwlab_core PRIVATE PkgConfig::LIBDW fmt::fmt)
