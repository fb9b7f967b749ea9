# facelab::settings: what the host and every plugin must agree on. Installed with the package.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "facelab needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. Remove ${CMAKE_BINARY_DIR}, and set CXX to a newer g++.")
endif()

find_package(fmt 8 CONFIG REQUIRED HINTS ${FACELAB_BUILT_WITH})
find_path(FACELAB_ARMADILLO_INCLUDE armadillo REQUIRED HINTS ${FACELAB_BUILT_WITH}
  PATH_SUFFIXES include)
find_library(FACELAB_OPENBLAS openblas REQUIRED HINTS ${FACELAB_BUILT_WITH} PATH_SUFFIXES lib)

if(NOT TARGET facelab::settings)
  add_library(facelab::settings INTERFACE IMPORTED GLOBAL)
  target_compile_features(facelab::settings INTERFACE cxx_std_23)
  target_include_directories(facelab::settings INTERFACE ${FACELAB_ARMADILLO_INCLUDE})
  target_link_libraries(facelab::settings INTERFACE fmt::fmt ${FACELAB_OPENBLAS})
  # Size checks stay on. Armadillo's wrapper library would load ARPACK and SuperLU at every start.
  target_compile_definitions(facelab::settings INTERFACE
    ARMA_DONT_USE_WRAPPER ARMA_DONT_USE_OPENMP ARMA_DONT_USE_ARPACK ARMA_DONT_USE_SUPERLU
    ARMA_DONT_USE_HDF5 ARMA_WARN_LEVEL=0)
  # glibc cannot put an aligned block where one of the same size was freed, so its heap would grow.
  target_compile_definitions(facelab::settings INTERFACE
    ARMA_ALIEN_MEM_ALLOC_FUNCTION=std::malloc ARMA_ALIEN_MEM_FREE_FUNCTION=std::free)
  # Loops are vectorised, but never fused or reordered: every processor rounds alike.
  target_compile_options(facelab::settings INTERFACE
    -ffp-contract=off -fno-math-errno -fno-trapping-math
    $<$<CXX_COMPILER_ID:GNU>:-ftree-vectorize -fvect-cost-model=dynamic>)
endif()
