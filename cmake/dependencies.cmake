include(cmake/facelab-sdk.cmake)

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS filesystem program_options)
find_package(nlohmann_json 3.10 CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

foreach(package GraphicsMagick libarchive libcurl libjpeg libpng libutf8proc libxxhash matio sqlite3
    yaml-cpp zlib)
  pkg_check_modules(${package} QUIET REQUIRED IMPORTED_TARGET ${package})
endforeach()

# For the libraries that come with no package file.
function(facelab_find target header)
  cmake_parse_arguments(ARG "" "LIBRARY;SUBDIRECTORY" "" ${ARGN})
  find_path(${target}_INCLUDE ${header} PATH_SUFFIXES ${ARG_SUBDIRECTORY} REQUIRED)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${${target}_INCLUDE})
  if(ARG_LIBRARY)
    find_library(${target}_LIBRARY ${ARG_LIBRARY} REQUIRED)
    target_link_libraries(${target} INTERFACE ${${target}_LIBRARY})
  endif()
endfunction()

facelab_find(libcsv csv.h LIBRARY csv)
facelab_find(Random123 Random123/threefry.h)
# Debian has OpenCV's package file only in libopencv-dev, which depends on every module.
facelab_find(opencv_core opencv2/core.hpp LIBRARY opencv_core SUBDIRECTORY opencv4)
facelab_find(opencv_imgproc opencv2/imgproc.hpp LIBRARY opencv_imgproc SUBDIRECTORY opencv4)
