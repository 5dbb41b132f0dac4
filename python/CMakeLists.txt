# The package's extensions, for the stable ABI. The build folder holds a whole package to import.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
set(package ${CMAKE_CURRENT_BINARY_DIR}/driftkick)
add_custom_target(driftkick_python ALL)

function(add_extension name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX .abi3.so
    LIBRARY_OUTPUT_DIRECTORY ${package})
  target_compile_definitions(${name} PRIVATE Py_LIMITED_API=0x030b0000)
  target_link_libraries(${name} PRIVATE driftkick Python::Module)
  add_dependencies(driftkick_python ${name})
  if(SKBUILD)
    set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/lib)
    install(TARGETS ${name} DESTINATION .)
  endif()
endfunction()

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/driftkick/*.h)
add_custom_command(OUTPUT _cffi.c
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/bind.py _cffi.c
  DEPENDS bind.py glue/callbacks.h ${headers})
add_extension(_cffi _cffi.c glue/callbacks.c)
target_include_directories(_cffi PRIVATE glue)
set_source_files_properties(_cffi.c PROPERTIES COMPILE_OPTIONS "-w;-O1")

file(GLOB modules CONFIGURE_DEPENDS glue/*/module.c)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB glue CONFIGURE_DEPENDS ${folder}/*.c)
  add_extension(_${name} ${glue})
endforeach()

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/driftkick driftkick/*)
list(REMOVE_ITEM entries __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/driftkick/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
