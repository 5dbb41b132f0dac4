# Also a project of its own, against an installed Driftkick.
cmake_minimum_required(VERSION 3.22)
project(driftkick_examples C)

if(NOT TARGET driftkick::driftkick)
  find_package(driftkick 0.1 REQUIRED)
endif()
add_executable(scan scan.c)
target_link_libraries(scan PRIVATE driftkick::driftkick)
