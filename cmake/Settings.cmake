# Options, warnings and the layout of the build tree, which mirrors an installed prefix.

include(CMakeDependentOption)
cmake_dependent_option(STWLAB_TESTS "Build the tests" ON PROJECT_IS_TOP_LEVEL OFF)
cmake_dependent_option(STWLAB_BENCHMARKS "Build the benchmarks" ON PROJECT_IS_TOP_LEVEL OFF)
option(STWLAB_TEST_COMMAND "Build the tests of the stwlab command" ON)
option(STWLAB_CHECKED "Check the runtime's invariants as it runs" OFF)
set(STWLAB_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g1 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

set(STWLAB_SUPPORT_DIR "${PROJECT_BINARY_DIR}/lib/stwlab")
set(STWLAB_INCLUDE_DIRS
  "${PROJECT_SOURCE_DIR}/runtime/include"
  "${PROJECT_SOURCE_DIR}/gc/include"
  "${PROJECT_SOURCE_DIR}/records/include"
  "${PROJECT_SOURCE_DIR}/harness/include")

set(STWLAB_WARNINGS
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wold-style-cast -Wnon-virtual-dtor)
# CI keeps the code free of this version's warnings. A newer one's must not stop a user's build.
if(PROJECT_IS_TOP_LEVEL AND STWLAB_GCC_MAJOR EQUAL 12)
  list(APPEND STWLAB_WARNINGS -Werror)
endif()

set(STWLAB_SANITIZER_FLAGS)
if(STWLAB_SANITIZE)
  set(STWLAB_SANITIZER_FLAGS -fsanitize=${STWLAB_SANITIZE} -fno-sanitize-recover=all)
endif()
if(STWLAB_SANITIZE MATCHES "address")
  # Its fake stacks would move locals to where no collector looks for roots.
  list(APPEND STWLAB_SANITIZER_FLAGS --param=asan-use-after-return=0)
endif()

# Every target of ours links this privately.
add_library(stwlab_strict INTERFACE)
target_include_directories(stwlab_strict INTERFACE "${PROJECT_SOURCE_DIR}" ${STWLAB_INCLUDE_DIRS})
target_compile_options(stwlab_strict INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${STWLAB_WARNINGS};${STWLAB_SANITIZER_FLAGS}>")
target_link_options(stwlab_strict INTERFACE ${STWLAB_SANITIZER_FLAGS})
target_compile_definitions(stwlab_strict INTERFACE STWLAB_CHECKED=$<BOOL:${STWLAB_CHECKED}>)
