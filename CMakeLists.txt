cmake_minimum_required(VERSION 3.22)
project(driftkick VERSION 0.1.0 DESCRIPTION "Particle simulation on GPUs and CPU vectors" LANGUAGES C)

option(DK_CUDA "Build the CUDA kernels if nvcc is found" ON)
option(DK_TESTS "Build the tests, examples and benchmark" OFF)
option(DK_WERROR "Treat warnings as errors" OFF)
option(DK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(DK_FUZZ "Build the fuzzers; needs clang and DK_SANITIZE" OFF)

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/libraries.cmake)

# Everything but the kernels. Tests link the static library to reach its insides.
add_library(driftkick_objects OBJECT)
target_include_directories(driftkick_objects PUBLIC include src)
target_compile_definitions(driftkick_objects PRIVATE DK_VERSION="${PROJECT_VERSION}")
target_link_libraries(driftkick_objects PUBLIC driftkick_libraries)
add_library(driftkick_static STATIC)
target_link_libraries(driftkick_static PUBLIC driftkick_objects)

file(GLOB sources CONFIGURE_DEPENDS src/base/*.c src/io/*.c src/lattice/*.c src/lattice/formats/*.c)
target_sources(driftkick_objects PRIVATE ${sources})

if(DK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
