foreach(name
    calls spin mixed chunks memmove channels alloc syscalls idle trees window server
    inlined spinwait encode clear eintr storm mutex)
  stwlab_add_workload(${name} ${name}.cc)
endforeach()
