# Refuses, with the reason, a platform or compiler that stwlab cannot work on.

include(CheckCXXSourceCompiles)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64"
   OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR
    "stwlab needs 64-bit x86-64 Linux: its checks and context switches are x86-64 instructions. "
    "This build is for ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}, with "
    "${CMAKE_SIZEOF_VOID_P}-byte pointers.")
endif()

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR
    "stwlab needs GCC 12 or later: a GCC plug-in emits its checks. "
    "This is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
    "Configure a new build directory with, for example, -DCMAKE_CXX_COMPILER=g++-12.")
endif()

check_cxx_source_compiles([[
  #include <features.h>
  #if !__GLIBC_PREREQ(2, 35)
  #error
  #endif
  int main() {}
]] STWLAB_HAS_GLIBC)
if(NOT STWLAB_HAS_GLIBC)
  message(FATAL_ERROR
    "stwlab needs glibc 2.35 or later (as in Debian 12 or Ubuntu 24.04): "
    "the stack guard and a thread's CPU number live in glibc's thread block.")
endif()

string(REGEX MATCH "^[0-9]+" STWLAB_GCC_MAJOR "${CMAKE_CXX_COMPILER_VERSION}")
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=plugin
  OUTPUT_VARIABLE STWLAB_GCC_PLUGIN_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS "${STWLAB_GCC_PLUGIN_DIR}/include/gcc-plugin.h")
  message(FATAL_ERROR
    "stwlab needs the plug-in headers of ${CMAKE_CXX_COMPILER}. "
    "Run scripts/setup, or install gcc-${STWLAB_GCC_MAJOR}-plugin-dev.")
endif()

# The compiler for users' workloads. `c++` may later point elsewhere, so follow the link, unless it
# leads to a wrapper such as ccache.
file(REAL_PATH "${CMAKE_CXX_COMPILER}" STWLAB_COMPILER)
if(NOT STWLAB_COMPILER MATCHES "[+][+][^/]*$")
  set(STWLAB_COMPILER "${CMAKE_CXX_COMPILER}")
endif()
