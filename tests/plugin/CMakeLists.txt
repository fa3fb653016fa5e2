add_library(stepper OBJECT stepper.cc)
target_link_libraries(stepper PRIVATE stwlab_strict)
target_compile_options(stepper PRIVATE -O2)

add_library(replaced_new SHARED replaced_new.cc)
set_target_properties(replaced_new PROPERTIES NO_SONAME ON)
target_link_libraries(replaced_new PRIVATE stwlab_strict)

add_executable(plugin_tests
  allocations_test.cc barrier_code_test.cc c_files_test.cc disguises_test.cc hidden_pointers_test.cc
  compiler.cc diagnostics_test.cc fake_runtime.cc heap_types_test.cc linking_test.cc polls_test.cc
  slow_path_test.cc ../../runtime/platform/context.S ../../runtime/platform/registers.cc
  ../../runtime/platform/text_mirror.cc)
set_target_properties(plugin_tests PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(plugin_tests PRIVATE stwlab_strict GTest::gtest_main)
target_compile_definitions(plugin_tests PRIVATE
  "PREFIX=\"${PROJECT_BINARY_DIR}\""
  "SUBJECT_DIRECTORY=\"${CMAKE_CURRENT_BINARY_DIR}\""
  "SUBJECT_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/subjects.cc\""
  "STEPPER_OBJECT=\"$<TARGET_OBJECTS:stepper>\""
  "REPLACED_NEW=\"$<TARGET_FILE:replaced_new>\""
  DEFAULT_SPACING=${STWLAB_DEFAULT_POLL_SPACING})
add_dependencies(plugin_tests replaced_new stepper stwlab_core stwlab_toolchain)
gtest_discover_tests(plugin_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES TIMEOUT 120)

stwlab_add_runtime_test(barrier_test INSTRUMENTATIONS entry SOURCES barrier_test.cc erasers.cc)

add_executable(copy_relocations copy_relocations.cc)
set_target_properties(copy_relocations PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_libraries(copy_relocations PRIVATE
  stwlab_strict stwlab_link_rules GTest::gtest_main GTest::gtest stwlab_core)
add_dependencies(copy_relocations stwlab_toolchain)
gtest_discover_tests(copy_relocations DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

# Runs cmake/Platform.cmake on the facts of this build, with one of them changed.
function(expect_refusal name change message)
  add_test(NAME Configuring.Refuses${name} COMMAND "${CMAKE_COMMAND}"
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=x86_64 -DCMAKE_SIZEOF_VOID_P=8
    -DCMAKE_CXX_COMPILER_ID=GNU -DCMAKE_CXX_COMPILER_VERSION=12.2.0 -DSTWLAB_HAS_GLIBC=ON
    "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" -D${change}
    -P "${PROJECT_SOURCE_DIR}/cmake/Platform.cmake")
  set_tests_properties(Configuring.Refuses${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "CMake Error.*stwlab needs ${message}")
endfunction()
expect_refusal(Arm CMAKE_SYSTEM_PROCESSOR=aarch64 "64-bit x86-64 Linux")
expect_refusal(Clang CMAKE_CXX_COMPILER_ID=Clang "GCC 12 or later")
expect_refusal(AnOldGcc CMAKE_CXX_COMPILER_VERSION=11.4.0 "GCC 12 or later")
expect_refusal(AnOldGlibc STWLAB_HAS_GLIBC=OFF "glibc 2.35")
expect_refusal(AGccWithoutHeaders CMAKE_CXX_COMPILER=true "the plug-in headers")

function(add_subjects checks variant)
  set(module subjects_${checks}_${variant})
  add_library(${module} MODULE subjects.cc)
  set_target_properties(${module} PROPERTIES PREFIX "" STWLAB_NO_HEAP_ELSEWHERE ON)
  target_link_libraries(${module} PRIVATE
    stwlab_strict stwlab_link_rules $<TARGET_NAME_IF_EXISTS:stwlab_${checks}_checks>)
  # GCC verifies the control flow and SSA form that the plug-in leaves.
  target_compile_options(${module} PRIVATE -fchecking ${ARGN})
  add_dependencies(plugin_tests ${module})
endfunction()

add_subjects(none O0 -O0)
foreach(checks IN LISTS STWLAB_INSTRUMENTATIONS)
  foreach(level O0 O2 O3)
    add_subjects(${checks} ${level} -${level})
  endforeach()
endforeach()
add_subjects(loop dense -O2)
set_target_properties(subjects_loop_dense PROPERTIES STWLAB_POLL_SPACING 1)
add_subjects(loop sparse -O2)
set_target_properties(subjects_loop_sparse PROPERTIES STWLAB_POLL_SPACING 5000)
add_subjects(loop never -O2)
set_target_properties(subjects_loop_never PROPERTIES STWLAB_POLL_SPACING never)
