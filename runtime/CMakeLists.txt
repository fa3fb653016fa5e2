file(GLOB sources CONFIGURE_DEPENDS *.cc platform/*.cc platform/*.S policies/*.cc)
target_sources(stwlab_core PRIVATE ${sources})
