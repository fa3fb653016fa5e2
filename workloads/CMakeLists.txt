foreach(name
    calls spin mixed chunks memmove channels alloc syscalls idle
    trees window gcbench splay survivors server
    inlined spinwait encode clear eintr storm mutex)
  stwlab_add_workload(${name} ${name}.cc)
endforeach()

# The command compiles the loads of `stwlab check` on demand. This target, which nothing needs, lets
# the linter and editors find their flags.
file(GLOB conformance CONFIGURE_DEPENDS conformance/*.cc)
add_library(conformance_loads OBJECT EXCLUDE_FROM_ALL ${conformance})
target_link_libraries(conformance_loads PRIVATE stwlab_strict stwlab::entry)
