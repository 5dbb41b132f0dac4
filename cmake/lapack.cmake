# Reference LAPACK, whose results do not vary with the processor or the threads. Debian lets a tuned
# library take the place of the shared one at any time, so its archives are linked where they exist.
# Elsewhere, as in environment.yml, it is for the environment to hold netlib's build.
set(DK_LAPACK "" CACHE STRING "The libraries of LAPACKE, in place of those that are found")
find_file(LAPACK_ARCHIVE lapack/liblapack.a PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE}
          PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
get_filename_component(lapack_root "${LAPACK_ARCHIVE}/../.." ABSOLUTE)
if(DK_LAPACK)
  set(lapack ${DK_LAPACK})
elseif(LAPACK_ARCHIVE AND LAPACKE_INCLUDE_DIR STREQUAL "/usr/include"
       AND EXISTS ${lapack_root}/liblapacke.a AND EXISTS ${lapack_root}/blas/libblas.a)
  find_library(FORTRAN_LIBRARY NAMES libgfortran.so.5 gfortran REQUIRED)
  set(lapack ${lapack_root}/liblapacke.a ${LAPACK_ARCHIVE} ${lapack_root}/blas/libblas.a
             ${FORTRAN_LIBRARY})
else()
  find_library(LAPACKE_LIBRARY lapacke REQUIRED)
  set(lapack ${LAPACKE_LIBRARY})
endif()
target_include_directories(driftkick_libraries SYSTEM INTERFACE ${LAPACKE_INCLUDE_DIR})
target_link_libraries(driftkick_libraries INTERFACE ${lapack} m)
