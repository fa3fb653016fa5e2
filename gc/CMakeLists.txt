find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(BOEHM REQUIRED IMPORTED_TARGET GLOBAL bdw-gc)
if(BOEHM_VERSION VERSION_LESS 8.2 OR NOT BOEHM_VERSION VERSION_LESS 8.3)
  message(FATAL_ERROR "stwlab needs Boehm GC 8.2.x (libgc-dev), and found ${BOEHM_VERSION}: "
                      "it relies on behaviour that is tested for that series alone.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
target_sources(stwlab_core PRIVATE ${sources})
target_link_libraries(stwlab_core PRIVATE PkgConfig::BOEHM fmt::fmt)
