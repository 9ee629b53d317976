cmake_minimum_required(VERSION 3.21)
project(jetsmith_example LANGUAGES CXX)

find_package(jetsmith 0.1 REQUIRED)
add_executable(two_prongs two_prongs.cpp)
target_link_libraries(two_prongs PRIVATE jetsmith::jetsmith)
