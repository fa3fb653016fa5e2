add_executable(heap_bench heap_bench.cc)
target_link_libraries(heap_bench PRIVATE stwlab::entry benchmark::benchmark stwlab_strict)
set_target_properties(heap_bench PROPERTIES STWLAB_NO_HEAP_ELSEWHERE ON)
