cmake_minimum_required(VERSION 4.4)
project(my-plugin LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# If facelab has moved, give its new prefix with -DCMAKE_PREFIX_PATH.
find_package(facelab REQUIRED HINTS [[FACELAB_PREFIX]])
facelab_add_plugin(my-plugin my-plugin.cc)
