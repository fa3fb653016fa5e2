# Builds stwlab from git:  cmake -B build -DSTWLAB_REPOSITORY=URL && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(embed CXX)

set(STWLAB_REPOSITORY "" CACHE STRING "The git URL of stwlab")
set(STWLAB_REVISION main CACHE STRING "A branch, tag or commit")

include(FetchContent)
FetchContent_Declare(stwlab GIT_REPOSITORY "${STWLAB_REPOSITORY}" GIT_TAG "${STWLAB_REVISION}")
FetchContent_MakeAvailable(stwlab)

add_executable(embed ../main.cc)
target_link_libraries(embed PRIVATE stwlab::stwlab)
