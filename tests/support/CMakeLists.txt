add_library(stwlab_test_support STATIC runtime_test.cc)
target_link_libraries(stwlab_test_support PUBLIC stwlab_core GTest::gtest_main PRIVATE stwlab_strict)

function(stwlab_discover_runtime_tests target)
  add_dependencies(stwlab_tests ${target})
  # These run alone. Beside a test with a crowd of busy threads, the OS would rightly get the blame
  # for every stop. The Instrument tests repeat themselves until the OS leaves them in peace, and a
  # wait for a CPU skews the shares of time that the Sampling tests compare.
  set(alone "*_16p_*:*_64p_*:Instrument.*:Sampling.*:Loads.*:Holdouts.*:FieldCase.*:ClassicScene.*")
  set(options NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 120)
  gtest_discover_tests(${target} TEST_FILTER "-${alone}" ${options})
  gtest_discover_tests(${target} TEST_FILTER "${alone}" ${options} RUN_SERIAL ON)
endfunction()

# stwlab_add_runtime_test(NAME SOURCES file... [INSTRUMENTATIONS name...] [LIBRARIES lib...]
#                         [SANITIZE_POLLS])
#
# Builds NAME_entry, NAME_loop and so on (NAME builds them all), and gives each of their tests
# a process of its own. A sanitized build has only the first of them, unless SANITIZE_POLLS is given.
function(stwlab_add_runtime_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg SANITIZE_POLLS "" "SOURCES;INSTRUMENTATIONS;LIBRARIES")
  if(NOT arg_INSTRUMENTATIONS)
    set(arg_INSTRUMENTATIONS ${STWLAB_INSTRUMENTATIONS})
  endif()
  # Sanitized code is slow to compile, so each sanitizer takes at most one kind of loop poll.
  if(STWLAB_SANITIZE AND NOT arg_SANITIZE_POLLS)
    list(SUBLIST arg_INSTRUMENTATIONS 0 1 arg_INSTRUMENTATIONS)
  elseif(STWLAB_SANITIZE MATCHES "address")
    list(REMOVE_ITEM arg_INSTRUMENTATIONS loop page patch)
  elseif(STWLAB_SANITIZE MATCHES "thread")
    list(REMOVE_ITEM arg_INSTRUMENTATIONS loop page hotspot)
  endif()
  list(JOIN arg_INSTRUMENTATIONS "," builds)
  add_custom_target(${name})
  foreach(instrumentation IN LISTS arg_INSTRUMENTATIONS)
    set(target ${name}_${instrumentation})
    add_executable(${target} ${arg_SOURCES})
    target_link_libraries(${target} PRIVATE
      stwlab::${instrumentation} stwlab_test_support stwlab_strict ${arg_LIBRARIES})
    target_compile_definitions(${target} PRIVATE "STWLAB_TEST_BUILDS=\"${builds}\"")
    if(STWLAB_SANITIZE)
      target_compile_options(${target} PRIVATE -Og)
    endif()
    add_dependencies(${name} ${target})
    stwlab_discover_runtime_tests(${target})
  endforeach()
endfunction()
