if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "The GPUs to compile for")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)

# The same bits everywhere: a multiplication and an addition fuse only where the source says so.
set(c_options -ffp-contract=off -fno-fast-math -fno-math-errno
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wmissing-prototypes -Wvla)
if(DK_WERROR)
  list(APPEND c_options -Werror)
endif()
if(DK_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  list(APPEND c_options ${sanitizers} -g1 -fno-omit-frame-pointer -DDK_ROLLED)
  list(APPEND c_options -Wno-pass-failed) # the checks keep clang from vectorizing `omp simd` loops
  add_link_options(${sanitizers})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_options}>")

# The complex step needs none of the care for infinities that makes complex arithmetic slow.
include(CheckCCompilerFlag)
check_c_compiler_flag(-fcx-limited-range DK_HAS_LIMITED_RANGE)
if(DK_HAS_LIMITED_RANGE)
  set_source_files_properties(src/track/tangents.c PROPERTIES COMPILE_OPTIONS -fcx-limited-range)
endif()
