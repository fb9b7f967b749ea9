# Each test has one CTest label:
#   unit         runs in its own process, in milliseconds; tests/unit mirrors the source
#   integration  runs the facelab program, or the Python package
#   slow         simulations, and experiments on real data
find_package(Catch2 REQUIRED)
include(Catch)

# The system's Python, for which scripts/setup installs the packages.
find_program(FACELAB_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

function(configure_test_code target)
  target_include_directories(${target} PRIVATE .)
  target_link_libraries(${target} PRIVATE facelab_host Catch2::Catch2 PkgConfig::matio)
  target_compile_definitions(${target} PRIVATE FACELAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    FACELAB_TEST_PLUGINS="${CMAKE_CURRENT_BINARY_DIR}/plugins")
  target_compile_options(${target} PRIVATE -Og)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
add_library(facelab_test_support OBJECT ${sources})
configure_test_code(facelab_test_support)
# It compiles Catch2's implementation, by a macro that must precede any other inclusion.
set_source_files_properties(support/main.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(label unit integration slow)
  set(target facelab_${label}_tests)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${label}/*.cc)
  add_executable(${target} ${sources} $<TARGET_OBJECTS:facelab_test_support>)
  configure_test_code(${target})
  add_dependencies(${target} facelab_plugins)
  catch_discover_tests(${target}
    PROPERTIES LABELS ${label} SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT 900
      ENVIRONMENT FACELAB_PYTHON=${FACELAB_TEST_PYTHON})
endforeach()

# Each in a directory of its own, so that a test can offer the host just one.
file(GLOB test_plugins CONFIGURE_DEPENDS plugins/*.cc)
foreach(source ${test_plugins})
  get_filename_component(stem ${source} NAME_WE)
  string(REPLACE "_" "-" name ${stem})
  facelab_add_plugin(test_${stem} ${source})
  target_precompile_headers(test_${stem} REUSE_FROM facelab_pch)
  set_target_properties(test_${stem} PROPERTIES OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins/${name})
endforeach()

add_library(no_locks MODULE support/no_locks.c)
set_target_properties(no_locks PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)

set(slow_python_tests test_cascade test_coding test_false_alarms test_large test_large_shapes test_lfw test_photographs test_thresholds)
file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(file ${python_tests})
  get_filename_component(stem ${file} NAME_WE)
  set(label integration)
  if(stem IN_LIST slow_python_tests)
    set(label slow)
  endif()
  set(python ${FACELAB_TEST_PYTHON})
  if(stem STREQUAL test_onnx AND FACELAB_ONNX)  # It needs ONNX Runtime's Python binding.
    set(python bash -c [[exec "$("$0" onnx)/bin/python" "$@"]] ${PROJECT_SOURCE_DIR}/bench/environment)
  endif()
  add_test(NAME python/${stem} COMMAND ${python} -B -m pytest -q -rs --tb=short -p no:cacheprovider ${file})
  set_tests_properties(python/${stem} PROPERTIES LABELS ${label} TIMEOUT 900
    ENVIRONMENT "FACELAB_PYTHON=${FACELAB_TEST_PYTHON};PYTHONPATH=${PROJECT_SOURCE_DIR}/python"
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endforeach()

if(NOT FACELAB_SANITIZE)
  set(name "A relocated installation works, and builds a plugin of each kind")
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installation.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES LABELS integration)
endif()

set(name "The build enforces the layers, and the engine key covers all that a worker calls")
add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh ${PROJECT_BINARY_DIR})
set_tests_properties(${name} PROPERTIES LABELS integration)
