find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_library(STWLAB_STOCK_BOEHM gc REQUIRED)

add_executable(twin twin.cc)
target_link_libraries(twin PRIVATE runtime_operations stwlab_strict)

add_executable(boehm_peer boehm_peer.cc)
target_link_libraries(boehm_peer PRIVATE "${STWLAB_STOCK_BOEHM}" Threads::Threads stwlab_strict)

add_executable(yardstick contestants.cc main.cc rows.cc verdict.cc)
target_link_libraries(yardstick PRIVATE stwlab_lab CLI11::CLI11 nlohmann_json::nlohmann_json stwlab_strict)
set_source_files_properties(contestants.cc PROPERTIES COMPILE_DEFINITIONS
  "STWLAB_COMMAND=\"$<TARGET_FILE:stwlab>\";STWLAB_TWIN=\"$<TARGET_FILE:twin>\";STWLAB_BOEHM_PEER=\"$<TARGET_FILE:boehm_peer>\"")
add_dependencies(yardstick stwlab twin boehm_peer workload_spin_loop)
foreach(name calls spin chunks memmove channels alloc syscalls trees window)
  add_dependencies(yardstick workload_${name}_entry)
endforeach()
