find_package(Threads REQUIRED)
find_library(STWLAB_STOCK_BOEHM gc REQUIRED)

add_executable(native_peer peer.cc)
target_compile_definitions(native_peer PRIVATE GC_THREADS)
target_compile_options(native_peer PRIVATE -O2)
target_link_libraries(native_peer PRIVATE "${STWLAB_STOCK_BOEHM}" Threads::Threads stwlab_strict)
