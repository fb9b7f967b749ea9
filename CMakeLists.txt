cmake_minimum_required(VERSION 4.4)
project(facelab VERSION 0.3.0 LANGUAGES C CXX
  DESCRIPTION "Experiment framework for subspace face recognition")

option(FACELAB_TESTS "Build the tests" ON)
option(FACELAB_DLIB "Build the plugins that need dlib" OFF)
option(FACELAB_ONNX "Build the plugins that need ONNX Runtime" OFF)
option(FACELAB_WERROR "Treat warnings as errors" OFF)
set(FACELAB_SANITIZE "" CACHE STRING "Sanitizers to build with, as in address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

set(CMAKE_COMPILE_WARNING_AS_ERROR ${FACELAB_WERROR})
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
# GCC spends a tenth of its time collecting garbage, unless it may first use 1 GB.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
add_link_options(LINKER:--as-needed)
if(FACELAB_SANITIZE)
  add_compile_options(-fsanitize=${FACELAB_SANITIZE} -fno-sanitize-recover=all -Og -g1
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)  # False alarms inside Armadillo.
  add_link_options(-fsanitize=${FACELAB_SANITIZE})
endif()

# The build tree is laid out as an installation is, so the program finds its parts in one way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/facelab)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/dependencies.cmake)
include(cmake/facelab-plugin.cmake)
add_subdirectory(framework)
add_subdirectory(plugins)
add_subdirectory(bench)
include(cmake/install.cmake)

if(FACELAB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
