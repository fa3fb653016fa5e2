file(GLOB sources CONFIGURE_DEPENDS *.cc platform/*.cc platform/*.S policies/*.cc)
target_sources(stwlab_core PRIVATE ${sources})

# ThreadSanitizer stands in for libc's locks too, ahead of us, and must see the library's own.
if(STWLAB_SANITIZE MATCHES "thread")
  target_link_options(stwlab_core PRIVATE "-Wl,--export-dynamic-symbol=pthread_*")
endif()
