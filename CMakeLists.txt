cmake_minimum_required(VERSION 3.22)
project(driftkick VERSION 0.3.0 DESCRIPTION "Particle simulation on GPUs and CPU vectors" LANGUAGES C)

option(DK_CUDA "Build the CUDA kernels if nvcc is found" ON)
option(DK_PYTHON "Build the Python package; needs cffi and the headers of Python" OFF)
option(DK_TESTS "Build the tests, examples and benchmark" OFF)
option(DK_WERROR "Treat warnings as errors" OFF)
option(DK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(DK_FUZZ "Build the fuzzers; needs clang and DK_SANITIZE" OFF)

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/libraries.cmake)
include(cmake/lapack.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/shells/cpu.c$|/device/gpu_[a-z]*.c$")
add_library(driftkick_objects OBJECT ${sources})
target_compile_definitions(driftkick_objects PRIVATE DK_VERSION="${PROJECT_VERSION}")
target_link_libraries(driftkick_objects PUBLIC driftkick_libraries)
if(DK_FUZZ)
  target_compile_options(driftkick_objects PRIVATE -fsanitize=fuzzer-no-link)
endif()
set(objects $<TARGET_OBJECTS:driftkick_objects>)
include(cmake/kernels.cmake)

add_library(driftkick SHARED ${objects})
add_library(driftkick::driftkick ALIAS driftkick)
set_target_properties(driftkick PROPERTIES LINKER_LANGUAGE C)
if(NOT SKBUILD) # a wheel would hold a copy for each link
  set_target_properties(driftkick PROPERTIES VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
target_include_directories(driftkick INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(driftkick PRIVATE driftkick_libraries)
target_link_options(driftkick PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(driftkick_command ${command_sources})
set_target_properties(driftkick_command PROPERTIES OUTPUT_NAME driftkick)
target_link_libraries(driftkick_command PRIVATE driftkick PkgConfig::JSON m)

include(cmake/install.cmake)

if(DK_PYTHON)
  add_subdirectory(python)
endif()

if(DK_TESTS)
  # Tests link this one, to reach the library's insides.
  add_library(driftkick_static STATIC ${objects})
  set_target_properties(driftkick_static PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(driftkick_static PUBLIC driftkick_libraries)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
