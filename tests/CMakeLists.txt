find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)
add_subdirectory(plugin)
add_subdirectory(runtime)
add_subdirectory(gc)
add_subdirectory(workloads)
add_subdirectory(lab)
