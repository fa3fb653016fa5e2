add_library(runtime_operations OBJECT operations.cc)
target_link_libraries(runtime_operations PUBLIC stwlab::entry PRIVATE stwlab_strict)

add_executable(runtime_bench runtime_bench.cc)
target_link_libraries(runtime_bench PRIVATE runtime_operations benchmark::benchmark stwlab_strict)
