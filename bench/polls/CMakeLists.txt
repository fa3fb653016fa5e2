find_package(fmt REQUIRED)

# Where a loop falls in a cache line can matter more than a check does. So each build of the
# kernels is made at every offset that GCC's 16-byte alignment allows, and the times are averaged.
set(offsets 0 16 32 48)

add_executable(bench_polls inputs.cc polls.cc)
set_target_properties(bench_polls PROPERTIES OUTPUT_NAME polls ENABLE_EXPORTS ON)
target_link_libraries(bench_polls PRIVATE stwlab_strict benchmark::benchmark fmt::fmt)
list(JOIN offsets "," offset_list)
target_compile_definitions(bench_polls PRIVATE
  "KERNEL_DIRECTORY=\"${CMAKE_CURRENT_BINARY_DIR}\"" "KERNEL_OFFSETS=${offset_list}")

foreach(checks IN ITEMS none ${STWLAB_INSTRUMENTATIONS})
  foreach(offset IN LISTS offsets)
    set(module kernels_${checks}_${offset})
    add_library(${module} MODULE kernels.cc)
    set_target_properties(${module} PROPERTIES PREFIX "" STWLAB_NO_HEAP_ELSEWHERE ON)
    target_link_libraries(${module} PRIVATE stwlab_strict $<TARGET_NAME_IF_EXISTS:stwlab_${checks}_checks>)
    target_compile_options(${module} PRIVATE -O2 -fno-semantic-interposition
      -falign-functions=64 -fpatchable-function-entry=${offset},${offset})
    target_link_options(${module} PRIVATE -Wl,-z,now -Wl,-Bsymbolic)
    if(NOT checks STREQUAL "none")
      # The plug-in calls the real operator new, by this flag's name for it, for a std::map of numbers.
      target_link_options(${module} PRIVATE -Wl,--wrap=_Znwm)
    endif()
    add_dependencies(bench_polls ${module})
  endforeach()
endforeach()

# The stwlab command compiles this workload. The target, which nothing needs, lets the linter and
# editors find its flags.
add_library(refetching OBJECT EXCLUDE_FROM_ALL refetching.cc)
target_link_libraries(refetching PRIVATE stwlab_strict stwlab::entry)
