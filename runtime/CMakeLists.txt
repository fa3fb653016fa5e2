file(GLOB sources CONFIGURE_DEPENDS */*.cc */*.S)
list(FILTER sources EXCLUDE REGEX "/runtime/plugin/[^/]*$")
target_sources(stwlab_core PRIVATE ${sources})

# ThreadSanitizer stands in for libc's locks too, ahead of us, and must see the library's own.
if(STWLAB_SANITIZE MATCHES "thread")
  target_link_options(stwlab_core PRIVATE "-Wl,--export-dynamic-symbol=pthread_*")
elseif(STWLAB_SANITIZE MATCHES "address")
  # AddressSanitizer must learn of the runtime's threads, or it does not know where their stacks are.
  target_link_options(stwlab_core PRIVATE -Wl,--export-dynamic-symbol=pthread_create)
endif()
