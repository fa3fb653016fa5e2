# Uses an installed stwlab:  cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(embed CXX)

find_package(stwlab 0.1 REQUIRED)

add_executable(embed ../main.cc)
target_link_libraries(embed PRIVATE stwlab::stwlab)
