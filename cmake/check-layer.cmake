# cmake -D DIRECTORY=<layer> -D VISIBLE_LAYERS=<list> -P check-layer.cmake
#
# Fails if a file under DIRECTORY includes a header of a layer that is not in VISIBLE_LAYERS. The
# SDK's public headers are visible to all.
cmake_minimum_required(VERSION 4.4)
list(JOIN VISIBLE_LAYERS ", " layer_names)
file(GLOB_RECURSE files ${DIRECTORY}/*.cc ${DIRECTORY}/*.h)
foreach(file ${files})
  file(STRINGS ${file} includes REGEX "^#include \"")
  foreach(include ${includes})
    string(REGEX REPLACE "^#include \"([^/\"]*).*" "\\1" layer "${include}")
    if(NOT layer IN_LIST VISIBLE_LAYERS AND NOT layer STREQUAL "facelab")
      message(SEND_ERROR "${file}: ${include}: this layer may include only ${layer_names}.")
    endif()
  endforeach()
endforeach()
