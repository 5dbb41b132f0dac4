find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig)
find_package(ZLIB)
find_package(HDF5 COMPONENTS C)
# Not by pkg-config: conda's matio.pc needs an hdf5.pc that conda lacks.
find_path(MATIO_INCLUDE_DIR matio.h)
find_library(MATIO_LIBRARY matio)
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES lapacke)
pkg_check_modules(JSON IMPORTED_TARGET json-c)
pkg_check_modules(YAML IMPORTED_TARGET yaml-0.1)

# Name all that are missing at once, with the cure: those who build through pip see no other help.
set(needs PKG_CONFIG_FOUND ZLIB_FOUND HDF5_FOUND MATIO_INCLUDE_DIR LAPACKE_INCLUDE_DIR JSON_FOUND
          YAML_FOUND)
set(debian_names pkg-config zlib1g-dev libhdf5-dev libmatio-dev liblapacke-dev libjson-c-dev
                 libyaml-dev)
set(fedora_names pkgconf zlib-devel hdf5-devel matio-devel lapack-devel json-c-devel libyaml-devel)
foreach(found debian_name fedora_name IN ZIP_LISTS needs debian_names fedora_names)
  if(NOT ${found})
    string(APPEND debian_lacks " ${debian_name}")
    string(APPEND fedora_lacks " ${fedora_name}")
  endif()
endforeach()
if(debian_lacks)
  message(FATAL_ERROR "Driftkick needs libraries that are not installed:\n"
    "  Debian, Ubuntu:  sudo apt-get install${debian_lacks}\n"
    "  Fedora, RHEL:    sudo dnf install${fedora_lacks}\n"
    "  without root:    conda env create -f environment.yml (see docs/install.md)\n")
endif()

add_library(driftkick_libraries INTERFACE)
target_include_directories(driftkick_libraries INTERFACE include src)
target_include_directories(driftkick_libraries SYSTEM INTERFACE ${MATIO_INCLUDE_DIR})
target_link_libraries(driftkick_libraries INTERFACE
  ${MATIO_LIBRARY} PkgConfig::JSON PkgConfig::YAML HDF5::HDF5 ZLIB::ZLIB OpenMP::OpenMP_C Threads::Threads m)
