target_sources(stwlab_core PRIVATE declarations.cc workload_run.cc)
