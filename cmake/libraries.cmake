find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
pkg_check_modules(MATIO REQUIRED IMPORTED_TARGET matio)
pkg_check_modules(JSON REQUIRED IMPORTED_TARGET json-c)

add_library(driftkick_libraries INTERFACE)
target_include_directories(driftkick_libraries INTERFACE include src)
target_link_libraries(driftkick_libraries INTERFACE
  PkgConfig::MATIO PkgConfig::JSON HDF5::HDF5 ZLIB::ZLIB OpenMP::OpenMP_C Threads::Threads m)
