target_sources(stwlab_core PRIVATE clock.cc)
