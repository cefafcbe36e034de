# A project of its own, which knows Matchbench only as an installed package.
cmake_minimum_required(VERSION 4.4)
project(Outside CXX)
find_package(Matchbench 0.1 REQUIRED)
add_executable(outside outside.cpp)
target_link_libraries(outside PRIVATE Matchbench::Core)
